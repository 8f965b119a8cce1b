# shellcheck shell=bash
# job: vim: editing a file in a terminal
# template: code
# advice: `-i NONE` for vim, or it cannot save its history in `~/.viminfo`
# tools: vim

prepare() { put a.txt one; }

job() {
  TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
    timeout --foreground 60 vim -i NONE -c s/one/two/ -c wq a.txt | grep -ao "E[0-9]*: [ -~]*" || true
  cat a.txt
}
