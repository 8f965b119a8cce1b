# shellcheck shell=bash
# What the scripts share. They run from the top of the repository.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"
}

has() { command -v "$1" >/dev/null; }
is_root() { [ "$(id -u)" = 0 ]; }
is_linux() { [ "$(uname -s)" = Linux ]; }

# Succeeds if the user lets us use sudo for the purpose given. FENCE_SUDO=yes or no answers ahead.
may_sudo() {
  local answer=${FENCE_SUDO:-}
  has sudo || return 1
  if [ -z "$answer" ] && (: </dev/tty) 2>/dev/null; then
    read -r -p "Use sudo to $1? [y/N] " answer </dev/tty 2>/dev/tty
  fi
  [[ $answer = [yY]* ]]
}

# Makes a folder that every user can enter, outside /tmp, which a sandbox may hide.
new_shared_folder() {
  local folder
  folder=$(mktemp -d /var/tmp/fence-XXXXXX) && chmod 755 "$folder" && (cd "$folder" && pwd -P)
}

remove() {
  chmod -R u+rwx "$@" 2>/dev/null || true
  rm -rf "$@"
}

# The Maven goal that leaves what scripts/stage reads.
# shellcheck disable=SC2034
LIST_CLASS_PATH=(dependency:build-classpath -Dmdep.outputFile=target/classpath -DincludeScope=runtime)
