#!/bin/sh
# STAND-INS for macOS programs, chosen by the name that this file is given. They confine nothing.
here=${0%/*}
case ${0##*/} in
  getconf)
    echo "$here/T/"
    ;;
  netstat)
    echo 'Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5000         127.0.0.1.5432         TIME_WAIT
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp4       0      0  127.0.0.1.6379         *.*                    LISTEN
tcp46      0      0  *.22                   *.*                    LISTEN'
    ;;
  log)
    [ ! -e "$here/not-an-admin" ] || { echo "log: Must be admin to run 'stream' command" >&2; exit 77; }
    echo "Filtering the log data using \"$5\""
    if [ -e "$here/late" ]; then
      # A line is held back until the next one comes, as a repeat is.
      exec perl -e '$| = 1; open LOG, "<", shift; seek LOG, 0, 2;
        for (;;) { while (<LOG>) { print $held; $held = $_ } select undef, undef, undef, 0.01; seek LOG, 0, 1 }' \
        "$here/system.log"
    fi
    exec /usr/bin/tail -n 0 -f "$here/system.log"
    ;;
  sandbox-exec)
    [ "$1" = -p ] || exit 64
    profile=$2
    shift 2
    case $profile in
      *process-exec*) ;;
      *)
        tag=${profile#*\"}
        printf '{"processID":0,"eventMessage":"Sandbox: sandbox-exec(%s) deny(1) process-exec* %s\\n%s"}\n' \
          $$ "$1" "${tag%%\"*}" >>"$here/system.log"
        exit 71
        ;;
    esac
    case $profile in
      *profile-that-does-not-compile*)
        echo 'sandbox-exec: data object length 84244 exceeds maximum (65535)' >&2
        exit 65
        ;;
    esac
    [ -z "$KEEP_PROFILE" ] || printf %s "$profile" >"$KEEP_PROFILE"
    exec "$@"
    ;;
esac
