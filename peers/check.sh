#!/usr/bin/env bash
# Lints, type-checks and tests this directory and examples/fem, without installing the peers.
# Its arguments go to pytest. It uses the virtual environment that clients/python/check.sh makes:
# run that first.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "${WAKEGYM_VENV:-$here/../clients/python/.venv}/bin" && pwd):$PATH
cd "$here"

ruff check --config pyproject.toml . ../examples/fem
ruff format --check --config pyproject.toml . ../examples/fem
mypy
pytest "$@"
