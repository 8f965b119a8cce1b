# shellcheck shell=bash
# job: git: a checkout that changes a protected file, such as `.vscode/tasks.json`
# template: code
# advice: Run it outside. Inside it is refused, and nothing is changed
# refused: \.vscode/tasks\.json .* editor-settings

prepare() {
  repository
  put .vscode/tasks.json one
  commit tasks
  git checkout -qb side
  put .vscode/tasks.json two
  put .gitignore build
  commit changed
  git checkout -q main
}

job() { git checkout side; }
