# shellcheck shell=bash
# job: Headless Chromium: rendering a page
# template: code
# advice: `XDG_CONFIG_HOME` in temp space, which keeps it from your own profile; and `--no-sandbox` for Chromium
# tools: chromium

prepare() { put page.html '<body><script>document.write(6 * 7)</script>'; }

job() {
  XDG_CONFIG_HOME=$(mktemp -d) chromium --headless --no-sandbox --disable-background-networking --disable-component-update \
    --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server --dump-dom "file://$PWD/page.html" 2>/dev/null
}
