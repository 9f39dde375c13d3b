#!/bin/sh
# Lints, type-checks and tests the client against the server that WAKEGYM_BINARY names.
set -eu

WAKEGYM_BINARY=$(realpath "${WAKEGYM_BINARY:?must be the path of the wakegym program}")
cd "$(dirname "$0")"

npm ci --ignore-scripts
npx --no -- eslint --max-warnings 0 .
npx --no -- tsc --checkJs --strict --noEmit --target es2022 --module nodenext wakegym.js example.js
node --test test/*.test.js
