# shellcheck shell=bash
# job: Yarn: installing
# template: npm-install
# advice: Nothing. Yarn 1 warns that it has no global folder, since `~/.yarn/bin` is never granted
# tools: yarn

prepare() {
  npm_project
  put ~/.yarnrc "registry \"$URL/npm/\"" 'disable-self-update-check true'
}

job() {
  yarn install --silent --no-progress 2>&1 | sed '/suitable global folder/d'
  node_modules/.bin/greet
}
