# shellcheck shell=bash
# job: git: adding and updating submodules
# template: code

prepare() {
  publish_repository
  mkdir "$HOME/origin" && cd "$HOME/origin"
  repository
  git submodule -q add "file://$REGISTRY/library.git" first
  commit submodule
  git clone -q . "$PROJECT"
}

job() {
  git submodule update --init
  git submodule add "file://$REGISTRY/library.git" second
  commit second
  git submodule status
}
