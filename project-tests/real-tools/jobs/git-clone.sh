# shellcheck shell=bash
# job: git: cloning, remotes, tracking branches, and removing an old clone
# template: code
# advice: `--allow-local-port` or `--allow-domain` for a git host of your own
# needs: --allow-local-port $PORT
# fast: yes

prepare() {
  repository
  publish_repository
  git clone -q "$URL/library.git" old
}

job() {
  git clone "$URL/library.git" new
  git remote add upstream "$URL/library.git"
  git fetch upstream
  git checkout --track upstream/topic
  git config user.name Other
  rm -rf old
}
