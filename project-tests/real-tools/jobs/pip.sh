# shellcheck shell=bash
# job: pip: making a virtual environment, and installing
# template: pip-install

prepare() {
  publish_wheel
  put ~/.config/pip/pip.conf '[global]' "index-url = $URL/simple" 'disable-pip-version-check = yes'
}

job() {
  python3 -m venv .venv
  .venv/bin/pip install -q greet
  .venv/bin/python -m greet
}
