# shellcheck shell=bash
# job: httpx: a request, with the proxy variables set
# template: code
# advice: `--allow-local-port` or `--allow-domain` for a server of your own
# needs: --allow-local-port $PORT

prepare() { put "$REGISTRY/greeting" hello; }

job() { python3 -c 'import httpx, sys; print(httpx.get(sys.argv[1]).text)' "$URL/greeting"; }
