# shellcheck shell=bash
# job: Yarn: installing
# template: npm-install
# tools: yarn

prepare() {
  npm_project
  put ~/.yarnrc "registry \"$URL/npm/\"" 'disable-self-update-check true'
}

job() {
  yarn install --silent --no-progress
  node_modules/.bin/greet
}
