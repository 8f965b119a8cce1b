# shellcheck shell=bash
# Runs several passes of the conformance suite, three at a time, and adds up their results.

passed=0 failed=0
pass_names=()
logs=$PWD/target/conformance
stage=$(new_shared_folder)
trap 'wait; remove "$stage"' EXIT
mkdir -p "$logs"

# The options that make a pass unprivileged.
unprivileged=()
# shellcheck disable=SC2034
! is_root || unprivileged=(--user nobody)

await_room() {
  while [ "$(jobs -pr | wc -l)" -ge 3 ]; do sleep 0.2; done
}

# start_pass NAME COMMAND...
start_pass() {
  local name=$1
  shift
  await_room
  pass_names+=("$name")
  (
    start=$SECONDS
    "$@" --stage "$stage" >"$logs/$name.log" 2>&1 || true
    echo "$name: $(tail -n 1 "$logs/$name.log") ($((SECONDS - start)) s)"
  ) &
}

# Shows the failures of all passes, and ends with the totals. A pass that broke off is a failure.
finish_passes() {
  local name log
  wait
  for name in ${pass_names[@]+"${pass_names[@]}"}; do
    log=$logs/$name.log
    if [[ $(tail -n 1 "$log") =~ ^([1-9][0-9]*)\ passed,\ ([0-9]+)\ failed ]]; then
      passed=$((passed + BASH_REMATCH[1])) failed=$((failed + BASH_REMATCH[2]))
    else
      failed=$((failed + 1))
    fi
    if ! tail -n 1 "$log" | grep -q '^[1-9][0-9]* passed, 0 failed$'; then
      echo "--- $name ($log)"
      grep -v '^ok ' "$log" || true
    fi
  done
  echo "$passed passed, $failed failed"
  [ "$failed" = 0 ]
}
