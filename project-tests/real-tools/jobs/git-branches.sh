# shellcheck shell=bash
# job: git: branches, merging, stashing, tags and `gc`
# template: code
# fast: yes
# volatile: /objects/(info|pack)/

prepare() {
  repository
  put .idea/misc.xml one
  commit settings
  git checkout -qb side
  put .idea/misc.xml two
  commit changed
  git checkout -q main
}

job() {
  git checkout side
  cat .idea/misc.xml
  git checkout -b topic main
  put src/b.txt two
  git add src/b.txt
  git reset HEAD src/b.txt
  git stash -u
  git stash pop
  commit second
  git merge --no-edit side
  git tag -am release v1
  git branch -m renamed
  git branch -d side
  git gc -q
  git log --oneline --graph
}
