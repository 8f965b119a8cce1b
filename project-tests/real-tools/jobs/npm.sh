# shellcheck shell=bash
# job: npm: installing, with an install script
# template: npm-install
# tools: npm

prepare() { npm_project; }

job() {
  npm install --loglevel=error >/dev/null
  node_modules/.bin/greet
}
