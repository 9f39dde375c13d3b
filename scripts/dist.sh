#!/usr/bin/env bash
# Builds an archive for each target, and their checksums, in dist/ or in $DIST.
#
#   scripts/dist.sh [OS/ARCH]...    by default Linux, macOS and Windows on amd64 and arm64
set -euo pipefail
cd "$(dirname "$0")/.."

targets=("$@")
[ $# -gt 0 ] || targets=({linux,darwin,windows}/{amd64,arm64})
documents=(LICENSE README.md SPEC.md)
for document in "${documents[@]}"; do
	[ -f "$document" ] || { echo "dist.sh: $document is missing" >&2 && exit 1; }
done
if [[ ${targets[*]} == *windows* ]] && ! command -v zip >/dev/null; then
	echo "dist.sh: the archives for Windows need zip" >&2 && exit 1
fi
version=$(sed -n 's/^const Number = "\(.*\)"$/\1/p' internal/version/version.go)
mkdir -p "${DIST:=dist}"
out=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=()
for target in "${targets[@]}"; do
	os=${target%/*} arch=${target#*/}
	name=wakegym-$version-$os-$arch
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags=-s -o "$stage/$name/" ./cmd/wakegym
	cp "${documents[@]}" "$stage/$name"
	cp -R docs "$stage/$name"
	mkdir "$stage/$name/scripts"
	cp scripts/train.sbatch "$stage/$name/scripts"
	if [ "$os" = windows ]; then
		archive=$name.zip
		(cd "$stage" && zip -qr "$archive" "$name")
	else
		archive=$name.tar.gz
		tar -C "$stage" -czf "$stage/$archive" "$name"
	fi
	mv "$stage/$archive" "$out"
	archives+=("$archive")
	echo "$DIST/$archive"
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd "$out" && "${checksum[@]}" "${archives[@]}" >SHA256SUMS)
