#!/usr/bin/env bash
# Installs the last commit in two ways, outside the checkout: by go install from the
# checkout's git URL, and from this machine's archive. Each binary must then learn
# the main job.
#
#   scripts/check-install.sh [--full]    --full trains for the whole budget
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/wakegym/wakegym

case "$*" in
"") job=(train --steps 400000 --hp validations=4) least=0.7 ;;
--full) job=(train) least=0.98 ;;
*) echo "usage: $0 [--full]" >&2 && exit 2 ;;
esac

commit=$(git -C "$checkout" rev-parse HEAD)
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT
cd "$work"

learns() {
	local way=$1 binary=$2 rate
	mkdir "job-$way"
	rate=$(cd "job-$way" && "$binary" "${job[@]}" --out run >&2 &&
		"$binary" eval --json --policy run/policy.safetensors | sed -n 's/.*"success_rate":\([0-9.]*\).*/\1/p')
	echo "$way: $("$binary" --version), success rate $rate"
	awk -v rate="$rate" -v least="$least" 'BEGIN { exit !(rate >= least) }' ||
		{ echo "$way: the success rate is below $least" >&2 && exit 1; }
}

# git takes the module's address to mean the checkout. A module cache of its own keeps
# that out of the user's, which in turn supplies the dependencies that it holds.
proxies=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$checkout.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GIT_ALLOW_PROTOCOL=file GOPRIVATE=$module GOPROXY=$proxies GOMODCACHE=$work/modules GOBIN=$work/bin CGO_ENABLED=0 \
	go install -trimpath "$module/cmd/wakegym@$commit"
learns go-install "$work/bin/wakegym"

git clone -q "file://$checkout" source
git -C source checkout -q "$commit"
DIST=$work/dist source/scripts/dist.sh "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" >&2
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd dist && "${checksum[@]}" -c SHA256SUMS >&2)
rm -rf source
tar -xzf dist/*.tar.gz
learns archive "$work"/wakegym-*/wakegym
