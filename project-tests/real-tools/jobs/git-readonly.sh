# shellcheck shell=bash
# job: git: `status`, `diff`, `log` and `blame`, also with LFS
# template: git-readonly
# tools: git-lfs
# volatile: /lfs

prepare() {
  repository
  git lfs install >/dev/null
  git lfs track '*.bin' >/dev/null
  put big.bin content
  commit large
}

job() {
  put big.bin changed
  git status -s
  git diff --stat
  git log --oneline
  git blame src/a.txt
}
