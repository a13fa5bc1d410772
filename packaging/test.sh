#!/usr/bin/env bash
# Tests the release as users get it: the .deb, the .rpm, and go install of the last commit.
# It installs the .deb on this machine and removes it again, so it needs Debian and root.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
module=$(go -C "$root" list -m)
commit=$(git -C "$root" rev-parse HEAD)
arch=$(go env GOHOSTARCH)

fail() {
	echo "packaging test: $*" >&2
	exit 1
}

# expect PATTERN COMMAND... fails unless the command succeeds and prints the pattern.
expect() {
	local pattern=$1 output
	shift
	output=$("$@") || fail "$* failed"
	grep -Eq -- "$pattern" <<<"$output" || fail "$* printed no '$pattern':"$'\n'"$output"
}

# works BINARY runs the main job. A tagged commit has its tag as the version.
works() {
	expect "^madcap v[0-9].*(${commit:0:12})|^madcap $(git -C "$root" describe --tags --exact-match 2>/dev/null || echo "$commit")[ +]" "$1" --version
	expect 'cm-reject-loop' "$1" capture.pcap
	expect '<html' "$1" analyze --format html capture.pcap
}

((EUID == 0)) || fail "installing the .deb needs root"
! dpkg --status madcap &>/dev/null || fail "madcap is installed already, and this test would remove it"

work=$(mktemp -d)
trap 'dpkg --purge madcap &>/dev/null; rm -rf "$work"' EXIT
cd "$work"
cp "$root/pcaps/samples/cm-no-listener.pcap" capture.pcap

DIST=$work/dist "$root/packaging/dist.sh" "linux/$arch"
binary=$work/dist/madcap-linux-$arch
(cd dist && sha256sum --check --quiet SHA256SUMS)
expect 'statically linked' file "$binary"
files=(
	/usr/bin/madcap
	/usr/lib/systemd/system/madcap.service
	/usr/share/bash-completion/completions/madcap
	/usr/share/fish/vendor_completions.d/madcap.fish
	/usr/share/madcap/madcap.rules.yml
	/usr/share/man/man1/madcap.1.gz
)

echo "testing the .deb"
# Container images tell dpkg to leave man pages out.
dpkg --path-include='*' --install "$binary.deb"
for file in "${files[@]}" /usr/share/zsh/vendor-completions/_madcap; do
	[[ -s $file ]] || fail "the .deb did not install $file"
done
works /usr/bin/madcap
expect 'diagnose InfiniBand' man madcap
expect '_madcap' bash -c 'source /usr/share/bash-completion/bash_completion; _completion_loader madcap; complete -p madcap'
# shellcheck disable=SC2016 # zsh expands it
expect '_madcap' zsh -fc 'autoload compinit; compinit -u -D; echo $_comps[madcap]'
expect '^fabric' fish -c 'complete -C "madcap fab"'
systemd-analyze verify madcap.service
expect '^madcap[[:space:]].*extcap' tshark -G plugins
dpkg --purge madcap
for file in "${files[@]}" /usr/share/madcap; do
	[[ ! -e $file ]] || fail "removing the .deb left $file"
done

echo "testing the .rpm"
rpm=(rpm --dbpath "$work/rpmdb")
expect 'digests OK' "${rpm[@]}" --checksig "$binary.rpm"
for file in "${files[@]}" /usr/share/zsh/site-functions/_madcap; do
	expect "^-rw.r-.r-. .* root +root .* $file$" "${rpm[@]}" --query --list --verbose --package "$binary.rpm"
done
expect '/usr/lib64/wireshark/extcap/madcap -> /usr/bin/madcap' "${rpm[@]}" --query --list --verbose --package "$binary.rpm"
rpm2archive - <"$binary.rpm" | tar -xz ./usr/bin/madcap
cmp usr/bin/madcap "$binary"

echo "testing go install"
# Nothing leaves the machine: git may only read files, and the module cache stands in for the proxy.
go -C "$root" mod download
GOPROXY=file://$(go env GOMODCACHE)/cache/download GOSUMDB=off GOPRIVATE=$module GONOPROXY=$module \
	GOMODCACHE=$work/modules GOBIN=$work/bin CGO_ENABLED=0 GIT_ALLOW_PROTOCOL=file \
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$root.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	go install -trimpath -pgo=auto "$module/cmd/madcap@$commit"
works bin/madcap
bin/madcap --version
echo "packaging test: ok"
