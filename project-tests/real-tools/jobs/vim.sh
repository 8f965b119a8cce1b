# shellcheck shell=bash
# job: vim: editing a file in a terminal
# template: code
# advice: `-i NONE` for vim, or it cannot save its history in `~/.viminfo`
# tools: vim script

prepare() { put a.txt one; }

job() {
  SHELL=/bin/sh TERM=xterm script -qec "vim -i NONE -c s/one/two/ -c wq a.txt" /dev/null >/dev/null
  cat a.txt
}
