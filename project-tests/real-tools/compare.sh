# shellcheck shell=bash
# Runs jobs outside and inside, and compares. scripts/real-tools starts it as an ordinary user:
#
#   compare.sh SCRATCH REGISTRY_PORT BACKENDS REMEDY_STYLES JOB...
#
# A job is a file with the functions prepare, which runs outside, and job. Its comments say:
#
#   job, advice  its row in the table
#   template     what it runs under
#   needs        the flags that it needs beside the template, as shell words
#   remedies     "no" if those flags are such that no remedy offers them
#   refused      if it cannot work inside, a regular expression for what fence must say. It must
#                then fail, and leave the project as it was
#   directory    where it runs, below the project
#   volatile     a regular expression for the paths that differ between any two runs
#   tools        the programs that it needs
#   fast         "yes" if CI runs it
set -uo pipefail

scratch=$1
read -r -a backends <<<"$3"
read -r -a styles <<<"$4"
java=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData)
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
  observe "${java[@]}" -jar "$scratch/fence.jar" \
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

refused_whole() {
  restore home project
  (list_files) >before
  inside "$1" "" >refused && echo "it succeeded" && return 1
  cat output
  grep -Eq "^fence: .*$(setting refused)" output && diff before <(list_files)
}

# from_java BACKEND CLASS GRANTS: runs the job through a class in the folder remedies.
from_java() {
  local source path=$scratch/work/classes:$scratch/lib/\*
  source=$(<"$SUITE/remedies/$2.java")
  printf '%s\n' "${source/'/* GRANTS */'/"$3"}" >"$2.java"
  javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$path" -d classes "$2.java" >output 2>&1 || { cat output && return 1; }
  observe "${java[@]}" -cp "$path" "-Ddev.fence.backend=$1" "$2"
}

# Each of these takes a backend, and pastes the lines of the file named remedies as a user would.
with_flags() { inside "$1" "$(tr '\n' ' ' <remedies)"; }

with_methods() {
  local template
  template=$(setting template)
  from_java "$1" WithMethods "${template:+.template(\"$template\")}$(sed 's/^/./' remedies)"
}

# An attribute can be given only once, so the values of one name are gathered.
with_attributes() {
  from_java "$1" WithAttributes "template = \"$(setting template)\"$(
    sed -E 's/^@Sandboxed\((.*)\)$/\1/; s/, (\w+ = )/\n\1/g' remedies |
      sed -E 's/ = \{(.*)\}$/ = \1/' |
      awk -F ' = ' '{ values[$1] = values[$1] $2 "," }
        END { for (name in values) printf ", %s = %s", name, values[name] ~ /^true/ ? "true" : "{" values[name] "}" }'
  )"
}

# remedies_work BACKEND STYLE
# A program stops at its first refusal, so a job with several steps may take a round for each.
remedies_work() {
  : >remedies
  for _ in 1 2 3 4; do
    restore home project
    "with_$2" "$1" >remedied && break
    sed -n 's/.* denied by .*; add //p' output | sort -u | grep . >>remedies || break
  done
  echo "with these remedies: $(<remedies)"
  # The kit ends with a line that counts the tests.
  [ -s remedies ] && diff -U2 outside.fresh <(grep -v '^Fence: ' remedied)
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

for job in "${@:5}"; do
  if check outside prepare_and_run_outside; then
    for backend in "${backends[@]}"; do
      if [ -n "$(setting refused)" ]; then
        check "$backend, refused with nothing changed" refused_whole "$backend"
        continue
      fi
      check "$backend" same_inside "$backend"
      if [ -n "$(setting needs)" ] && [ "$(setting remedies)" != no ]; then
        for style in "${styles[@]}"; do
          check "$backend, remedies as $style" remedies_work "$backend" "$style"
        done
      fi
    done
  fi
  stop_servers
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
