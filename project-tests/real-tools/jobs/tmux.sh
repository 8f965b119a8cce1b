# shellcheck shell=bash
# job: tmux: a session of its own
# template: code
# tools: tmux
# fast: yes

prepare() { :; }

job() {
  export SHELL=/bin/sh
  tmux -L "job$$" new-session -d "echo hello >said; tmux wait-for -S said; sleep 60"
  tmux -L "job$$" wait-for said
  tmux -L "job$$" kill-server
  cat said
}
