# shellcheck shell=bash
# job: git: `push -u`
# template: code
# advice: `--allow-command 'git push'`, since the template denies pushing
# needs: --allow-command 'git push'
# remedies: no

prepare() {
  repository
  git init -q --bare remote.git
  git remote add origin remote.git
}

job() {
  git push -u origin main
  git status -sb --untracked-files=no
}
