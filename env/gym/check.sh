#!/usr/bin/env bash
# Lints and type-checks the worker, and runs the Go tests that need Python.
# It uses the virtual environment that clients/python/check.sh makes, so run that first.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "${WAKEGYM_VENV:-$here/../../clients/python/.venv}/bin" && pwd):$PATH
cd "$here"

ruff check
ruff format --check
mypy
export WAKEGYM_PYTHON=python
go test -tags clients -count 1 .
go test -tags clients -count 1 -run Gym ../../cli
