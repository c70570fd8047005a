#!/usr/bin/env bash
# Usage: check_wheel.sh [PYTEST_ARGUMENT...]
# Runs the tests against the wheel in dist/, in an environment and a folder outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH

# Kept between runs, because torch takes long to install.
venv=${XDG_CACHE_HOME:-$HOME/.cache}/framepick/wheel-venv
scripts/pip-install "$venv" -r tests/requirements.txt av opencv-python-headless torch torchcodec
"$venv/bin/pip" install --quiet --disable-pip-version-check --force-reinstall --no-deps dist/*.whl

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard -- ':!python' |
    tar --create --null --files-from - --ignore-failed-read | tar --extract --directory "$copy"
cp -r dist "$copy"
cd "$copy"
PATH=$venv/bin:$PATH pytest -n auto --timeout 300 packaging/test_wheel.py tests "$@"
