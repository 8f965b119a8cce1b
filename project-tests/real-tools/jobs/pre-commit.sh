# shellcheck shell=bash
# job: pre-commit: running hooks that are installed
# template: code
# advice: Run `pre-commit install --install-hooks` outside, since git runs what it installs
# tools: pre-commit

prepare() {
  mkdir ~/hooks && cd ~/hooks
  put .pre-commit-hooks.yaml '- {id: check, name: check, entry: check.sh, language: script}'
  put check.sh '#!/bin/sh' && chmod +x check.sh
  repository
  git tag v1
  cd "$PROJECT"
  put .pre-commit-config.yaml "repos: [{repo: $HOME/hooks, rev: v1, hooks: [{id: check}]}]"
  repository
  pre-commit install --install-hooks >/dev/null
}

job() {
  put b.txt two
  git add b.txt
  put src/a.txt unstaged
  git commit -qm second 2>&1 | sed 's/patch[0-9-]*/patch/'
  pre-commit run --all-files
}
