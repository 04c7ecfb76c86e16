#!/usr/bin/env bash
# Builds the release archives and their checksums. Needs Go, tar and zip.
#
#   scripts/release.sh [VERSION [OS/ARCH...]]
#
# VERSION defaults to what git describes. The archives go to dist/VERSION/.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-$(git describe --tags --always --dirty)}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)
[[ $version =~ ^[[:alnum:]][[:alnum:].+_-]*$ ]] || {
	echo "release.sh: '$version' is not a version such as v1.2.0" >&2
	exit 2
}

out=$PWD/dist/$version
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"

for target in "${targets[@]}"; do
	os=${target%/*} arch=${target#*/}
	name=photoz-$version-$os-$arch
	mkdir "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$work/$name/" ./cmd/photoz
	cp -R LICENSE NOTICE ./*.md docs "$work/$name/"
	if [ "$os" = windows ]; then
		(cd "$work" && zip -qr "$name.zip" "$name" && mv "$name.zip" "$out/")
	else
		tar -czf "$out/$name.tar.gz" -C "$work" "$name"
	fi
done

cd "$out"
shasum -a 256 photoz-* | tee SHA256SUMS
