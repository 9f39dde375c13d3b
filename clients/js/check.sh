#!/bin/sh
# Lints and type-checks the client and the script of the server's page, and tests the
# client against the server that WAKEGYM_BINARY names.
set -eu

WAKEGYM_BINARY=$(realpath "${WAKEGYM_BINARY:?must be the path of the wakegym program}")
cd "$(dirname "$0")"

npm ci --ignore-scripts
npx --no -- eslint --max-warnings 0 .
npx --no -- tsc --checkJs --strict --noEmit --target es2022 --module nodenext wakegym.js example.js test/*.js

# ESLint looks only below the directory that it runs in.
here=$PWD page=../../protocol/server/page
(cd $page && "$here/node_modules/.bin/eslint" --config "$here/eslint.config.js" --max-warnings 0 .)
npx --no -- tsc --checkJs --strict --noEmit --target es2022 --module preserve --moduleDetection force $page/*.js

node --test test/*.test.js
