#!/usr/bin/env bash
# Installs the peers, builds wakegym and times both. Its arguments go to `python -m peers`.
# It needs Linux, Go, Python 3.11 or later with its headers, and g++ for lbmpy and RLtools.
#
# The virtual environment is .venv beside this script, or $PEERS_VENV. Setting PEERS_SAVE adds --save.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
venv=${PEERS_VENV:-$here/.venv}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
venv=$(cd "$venv" && pwd)
client=$here/../clients/python

"$venv/bin/python" -m pip install --quiet --disable-pip-version-check uv==0.14.0
install() {
	"$venv/bin/uv" pip install --quiet --python "$venv/bin/python" \
		--constraints "$here/requirements.txt" --constraints "$client/requirements-test.txt" \
		--excludes "$client/requirements-unused.txt" "$@"
}

# This builds the program too.
install --editable "$client" --reinstall-package wakegym
# One peer that cannot be installed must not keep the others out.
if ! install --requirements "$here/requirements.txt"; then
	sed 's/ *#.*//; /^$/d' "$here/requirements.txt" | while read -r pin; do
		install "$pin" || echo "peers: cannot install $pin" >&2
	done
fi

rm -f "$venv/wakefield.json"
# Compilation is never timed. Keeping its results only shortens the wait.
export JAX_COMPILATION_CACHE_DIR=$venv/cache/jax JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0 JAX_PLATFORMS=cpu
export PYTHONPATH=$here/.. PYTHONWARNINGS=ignore
exec "$venv/bin/python" -m peers ${PEERS_SAVE:+--save} "$@"
