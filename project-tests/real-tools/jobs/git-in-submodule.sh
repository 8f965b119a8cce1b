# shellcheck shell=bash
# job: git: committing inside a submodule
# template: code
# directory: library

prepare() {
  repository
  publish_repository
  git submodule -q add "$REGISTRY/library.git"
}

job() {
  put b.txt two
  commit second
  git log --oneline
}
