# shellcheck shell=bash
# job: git LFS: tracking, committing and checking out
# template: code
# advice: Run `git lfs install` outside, since it writes hooks
# tools: git-lfs

prepare() {
  repository
  git lfs install >/dev/null
}

job() {
  git lfs track '*.bin'
  put big.bin content
  commit large
  rm big.bin
  git checkout big.bin
  git lfs ls-files
}
