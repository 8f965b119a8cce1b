# shellcheck shell=bash
# job: git: running hooks that are installed
# template: code

prepare() {
  repository
  put .git/hooks/pre-commit '#!/bin/sh' 'git diff --cached --name-only'
  chmod +x .git/hooks/pre-commit
}

job() {
  put b.txt two
  commit second
}
