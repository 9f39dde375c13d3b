#!/usr/bin/env bash
# Lints, type-checks and tests the Python package against a server built from this
# checkout. It needs Go, git and Python 3.11 or later. Its arguments go to pytest.
#
# The virtual environment is .venv beside this script, or $WAKEGYM_VENV.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
venv=${WAKEGYM_VENV:-$here/.venv}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
PATH=$(cd "$venv/bin" && pwd):$PATH
cd "$here"

python -m pip install --quiet uv==0.14.0
uv pip install --quiet --python "$(command -v python)" \
	--requirements requirements-test.txt --excludes requirements-unused.txt \
	--editable . --reinstall-package wakegym

ruff check
ruff format --check
mypy
pytest "$@"
