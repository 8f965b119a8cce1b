#!/bin/sh
# Compiles the launcher into OUT/launcher-ARCH, for this machine or for the architectures given.
# Usage: build.sh OUT [x86_64] [aarch64]
set -eu
source=$(dirname "$0")
out=$1
shift
native=$(uname -m)
[ $# -gt 0 ] || set -- "$native"
mkdir -p "$out"
for arch; do
  compiler=${CC:-gcc}
  [ "$arch" = "$native" ] || compiler=$arch-linux-gnu-gcc
  if ! command -v "$compiler" >/dev/null; then
    echo "The launcher for $arch needs $compiler. Run scripts/setup, or install it." >&2
    exit 1
  fi
  # shellcheck disable=SC2086 # The flags are several words.
  "$compiler" -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread \
    ${LAUNCHER_CFLAGS:--O2 -static -s -fstack-protector-strong -Wl,--gc-sections,--build-id=none} \
    -o "$out/launcher-$arch" "$source"/*.c
done
