#!/usr/bin/env bash
# Builds the release archives, the Python wheels and their checksums. Needs Go, Python with pip, tar and zip.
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

# The program is static, so one wheel serves every Linux. Go 1.26 needs macOS 12.
wheel_platform() {
	case $1 in
	linux/amd64) echo manylinux_2_17_x86_64.musllinux_1_1_x86_64 ;;
	linux/arm64) echo manylinux_2_17_aarch64.musllinux_1_1_aarch64 ;;
	darwin/amd64) echo macosx_12_0_x86_64 ;;
	darwin/arm64) echo macosx_12_0_arm64 ;;
	windows/amd64) echo win_amd64 ;;
	windows/arm64) echo win_arm64 ;;
	esac
}

# Python's rules for versions are stricter. One that breaks them becomes a label, as in 0+3f2a1c9.dirty.
if [[ $version =~ ^v?([0-9]+(\.[0-9]+)+(-?(a|alpha|b|beta|rc)\.?[0-9]+)?)$ ]]; then
	export SETUPTOOLS_SCM_PRETEND_VERSION=${BASH_REMATCH[1]}
else
	export SETUPTOOLS_SCM_PRETEND_VERSION=0+${version//[^[:alnum:]]/.}
fi

for target in "${targets[@]}"; do
	os=${target%/*} arch=${target#*/}
	name=photoz-$version-$os-$arch
	mkdir "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$work/$name/" ./cmd/photoz
	if platform=$(wheel_platform "$target") && [ -n "$platform" ]; then
		WHEEL_BINARY=$(echo "$work/$name"/photoz*) WHEEL_PLATFORM=$platform \
			python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$out" .
	fi
	cp -R LICENSE NOTICE ./*.md docs "$work/$name/"
	if [ "$os" = windows ]; then
		(cd "$work" && zip -qr "$name.zip" "$name" && mv "$name.zip" "$out/")
	else
		tar -czf "$out/$name.tar.gz" -C "$work" "$name"
	fi
done

cd "$out"
shasum -a 256 photoz-* | tee SHA256SUMS
