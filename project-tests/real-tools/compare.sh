# shellcheck shell=bash
# Runs jobs outside and inside, and compares. scripts/real-tools starts it as an ordinary user:
#
#   compare.sh SCRATCH REGISTRY_PORT BACKENDS JOB...
#
# A job is a file with the functions prepare, which runs outside, and job. Its comments say:
#
#   job, advice  its row in the table
#   template     what it runs under
#   needs        the flags that it needs beside the template, as shell words
#   remedies     "no" if those flags are such that no remedy offers them
#   directory    where it runs, below the project
#   volatile     a regular expression for the paths that differ between any two runs
#   tools        the programs that it needs
#   fast         "yes" if CI runs it
set -uo pipefail

scratch=$1
read -r -a backends <<<"$3"
run=$scratch/work/run
export SUITE=$scratch/suite REGISTRY=$scratch/registry PORT=$2 URL=http://127.0.0.1:$2
export HOME=$run/home PROJECT=$run/project SERVERS=$scratch/work/servers USER
USER=$(id -un)
cd "$scratch/work" || exit

setting() { sed -n "s/^# $1: //p" "$SUITE/jobs/$job.sh"; }

# Files keep their modes, since they may be hard links into a store.
remove() {
  find "$@" -type d -exec chmod u+rwx {} + 2>/dev/null
  rm -rf "$@"
}

# restore FOLDER...: puts back what prepare left there.
restore() {
  local folder
  for folder; do
    remove "$run/$folder"
    cp -a "prepared/$folder" "$run/$folder"
  done
}

# call FUNCTION [WRAPPER...]
call() {
  # shellcheck disable=SC2016
  timeout 600 "${@:2}" bash -ec '. "$SUITE/fixtures.sh"; . "$SUITE/jobs/$0.sh"; "$1"' "$job" "$1"
}

list_files() {
  local volatile
  volatile=$(setting volatile)
  cd "$PROJECT" || exit
  find . -printf '%p %y %m %l\n' -type f -exec md5sum {} + |
    grep -Ev "\.git/(.*/)?(index|logs/.*|gitdir)( |\$)|__pycache__|${volatile:-^\$}" | sort
}

# observe [WRAPPER...]: prints all that is compared of one run, and returns its exit code.
observe() {
  local status=0
  (cd "$PROJECT/$(setting directory)" && call job "$@") >output 2>&1 || status=$?
  cat output
  echo "exit code $status"
  (list_files)
  return $status
}

# inside BACKEND FLAGS
inside() {
  local template flags
  template=$(setting template)
  eval "flags=($2)"
  observe java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -jar "$scratch/fence.jar" \
    --backend "$1" ${template:+-t "$template"} "${flags[@]}" --
}

# twice NAME RUNNER...: runs the job in a fresh home, and then in the one that this left.
twice() {
  local status=0
  restore home project
  "${@:2}" >"$1.fresh" || status=$?
  restore project
  "${@:2}" >"$1.used" || status=$?
  return $status
}

same_inside() {
  local home
  twice inside inside "$1" "$(setting needs)"
  for home in fresh used; do
    diff -U2 --label "outside, $home home" --label inside "outside.$home" "inside.$home" || return
  done
}

# A program stops at its first refusal, so a job with several steps may take a round for each.
remedies_work() {
  local flags='' more
  for _ in 1 2 3 4; do
    restore home project
    inside "$1" "$flags" >remedied && break
    more=$(sed -n 's/^fence: .*; add \(--.*\)/\1/p' output | sort -u | tr '\n' ' ')
    [ -n "$more" ] || break
    flags+=$more
  done
  echo "with the remedies ${flags:-(none was printed)}"
  [ -n "$flags" ] && diff -U2 outside.fresh remedied
}

prepare_and_run_outside() {
  local tool
  for tool in $(setting tools); do
    command -v "$tool" >/dev/null || { echo "$tool is missing; see --install" && return 1; }
  done
  remove "$run" prepared
  mkdir -p "$HOME" "$PROJECT" "$SERVERS"
  (cd "$PROJECT" && call prepare) || return
  cp -a "$run" prepared
  twice outside observe || { cat outside.fresh outside.used && return 1; }
}

passed=0
failed=0

# check LABEL COMMAND...
check() {
  if "${@:2}" >log 2>&1; then
    passed=$((passed + 1))
    echo "ok      $job, $1"
  else
    failed=$((failed + 1))
    echo "FAILED  $job, $1"
    head -n 40 log | cut -c 1-300 | sed 's/^/        /'
    return 1
  fi
}

stop_servers() {
  local file
  for file in "$SERVERS"/*.pid; do
    [ ! -f "$file" ] || { kill "$(<"$file")" && rm -f "$file"; }
  done
}
trap stop_servers EXIT

for job in "${@:4}"; do
  if check outside prepare_and_run_outside; then
    for backend in "${backends[@]}"; do
      check "$backend" same_inside "$backend"
      if [ -n "$(setting needs)" ] && [ "$(setting remedies)" != no ]; then
        check "$backend, remedies" remedies_work "$backend"
      fi
    done
  fi
  stop_servers
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
