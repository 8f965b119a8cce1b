# shellcheck shell=bash
# job: git: a checkout from a subfolder that changes files above it
# template: code
# advice: `--allow-write ..`. Without it the checkout is refused, and nothing is changed
# needs: --allow-write ..
# directory: src

prepare() {
  repository
  git checkout -qb side
  put notes.txt one
  put src/a.txt two
  commit changed
  git checkout -q main
}

job() { git checkout side; }
