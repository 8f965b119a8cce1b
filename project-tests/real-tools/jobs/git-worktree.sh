# shellcheck shell=bash
# job: git: committing in a linked worktree, and adding and removing one
# template: code
# directory: linked

prepare() {
  mkdir main && cd main
  repository
  git worktree add -q ../linked
}

job() {
  put b.txt two
  commit second
  git worktree add nested
  git worktree remove nested
  git log --oneline
}
