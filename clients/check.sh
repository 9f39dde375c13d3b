#!/usr/bin/env bash
# Checks each client against a server built from this checkout, and then that all
# three agree. It needs Go, git, openssl, Python 3.11 and Node 20, or later ones.
set -euo pipefail
cd "$(dirname "$0")"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/wakegym" ../cmd/wakegym

export WAKEGYM_VENV=${WAKEGYM_VENV:-$PWD/python/.venv}
python/check.sh
WAKEGYM_BINARY=$scratch/wakegym js/check.sh
PATH=$WAKEGYM_VENV/bin:$PATH go test -tags clients -count 1 .
