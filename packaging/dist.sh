#!/usr/bin/env bash
# Builds the release from a git checkout: a static binary for each platform, a .deb and an .rpm
# for each Linux one, and SHA256SUMS.
#
# usage: [DIST=FOLDER] [MAINTAINER='Name <address>'] packaging/dist.sh [OS/ARCH...]
set -euo pipefail

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
(($#)) || set -- linux/amd64 linux/arm64 linux/ppc64le darwin/amd64 darwin/arm64 windows/amd64

root=$(cd "$(dirname "$0")/.." && pwd)
dist=${DIST:-$root/dist}
mkdir -p "$dist"
dist=$(cd "$dist" && pwd)
rm -f "$dist"/madcap-{linux,darwin,windows}-* "$dist/SHA256SUMS"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

unset GOOS GOARCH
export CGO_ENABLED=0

# -buildvcs wins over GOFLAGS, and makes the tag or the commit the version.
build() { go -C "$root" build -buildvcs=true -trimpath -pgo=auto -ldflags='-s -w' -o "$1" ./cmd/madcap; }

cd "$stage"
build "$stage/madcap"
read -r _ version _ < <(./madcap --version)
if [[ $version != v* ]]; then
	echo "dist: the build has no version; run this in a git clone" >&2
	exit 1
fi
./madcap man | gzip -9n >madcap.1.gz
for shell in bash zsh fish; do
	./madcap completion $shell >"completion.$shell"
done
cp -R "$root/packaging/." .
GOBIN=$stage go install "$nfpm"

# To dpkg and rpm, ~ marks what comes before a release, and - starts the package's own revision.
VERSION=$(sed 's/^v//; s/-/~/; s/-/./g' <<<"$version")
MAINTAINER=${MAINTAINER:-$(git -C "$root" log -1 --format='%cn <%ce>')}
SOURCE_DATE_EPOCH=$(git -C "$root" log -1 --format=%ct)
export VERSION MAINTAINER SOURCE_DATE_EPOCH

multiarch() { sed 's/^amd64$/x86_64/; s/^arm64$/aarch64/; s/^ppc64le$/powerpc64le/; s/^386$/i386/; s/$/-linux-gnu/' <<<"$1"; }

for platform; do
	os=${platform%/*} arch=${platform#*/}
	binary=$dist/madcap-$os-$arch
	[[ $os == windows ]] && binary+=.exe
	echo "building $version for $platform"
	GOOS=$os GOARCH=$arch build "$binary"
	if [[ $os == linux ]]; then
		cp "$binary" binary
		for format in deb rpm; do
			ARCH=$arch MULTIARCH=$(multiarch "$arch") ./nfpm package --target "$binary.$format" >/dev/null
		done
	fi
done

cd "$dist"
sha256sum madcap-* | tee SHA256SUMS
