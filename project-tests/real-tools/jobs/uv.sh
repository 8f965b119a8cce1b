# shellcheck shell=bash
# job: uv: making a virtual environment, and installing
# template: pip-install
# tools: uv
# volatile: uv_cache.json|RECORD

prepare() {
  publish_wheel
  put ~/.config/pip/pip.conf '[global]' "index-url = $URL/simple"
}

job() {
  uv venv -q
  uv pip install -q --default-index "$URL/simple" greet
  .venv/bin/python -m greet
}
