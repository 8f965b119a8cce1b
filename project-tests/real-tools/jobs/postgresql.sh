# shellcheck shell=bash
# job: PostgreSQL: making, starting and querying a database
# template: code
# tools: psql
# volatile: \./(data/|log)

prepare() { :; }

job() {
  PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH
  initdb --no-sync -A trust data >/dev/null
  pg_ctl -s -D data -l log -o "-k /tmp -p $((PORT % 10000 + 20000))" start
  for host in /tmp 127.0.0.1; do
    psql -h $host -p $((PORT % 10000 + 20000)) -Atc 'select 6 * 7' postgres
  done
  pg_ctl -s -D data stop
}
