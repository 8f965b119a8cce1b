# shellcheck shell=bash
# job: git: committing, with no template
# advice: `--allow-write .git`
# needs: --allow-write .git

prepare() {
  repository
  put b.txt two
}

job() { commit second; }
