# shellcheck shell=bash
# job: pnpm: the first install of a user
# template: npm-install
# tools: pnpm
# volatile: \.modules\.yaml

prepare() { npm_project; }

job() {
  pnpm install --silent
  pnpm store path
}
