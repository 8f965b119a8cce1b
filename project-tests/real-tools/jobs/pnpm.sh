# shellcheck shell=bash
# job: pnpm: installing, also over a `node_modules` that was made outside
# template: npm-install
# tools: pnpm
# volatile: \.modules\.yaml

prepare() {
  npm_project
  mkdir earlier && cp package.json earlier && cd earlier
  pnpm install --silent
}

job() {
  pnpm install --silent
  cd earlier
  pnpm add --reporter=append-only alias@npm:greet | grep -v 'Done in\|Progress'
  node_modules/.bin/greet
}
