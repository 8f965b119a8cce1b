# shellcheck shell=bash
# job: git: committing from a subfolder
# template: code
# directory: src
# fast: yes

prepare() { repository; }

job() {
  put b.txt two
  commit second
  git log --oneline
}
