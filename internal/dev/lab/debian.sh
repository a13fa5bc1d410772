# shellcheck shell=bash
# To be sourced: unpacks Debian packages for the guests. Nothing is installed.
PACKAGES=${PACKAGES:-$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)/build/lab/packages}
PATH=$PATH:/usr/sbin:/sbin

# unpack NAME PACKAGE...: into $PACKAGES/NAME, unless that is there.
unpack() (
	mkdir -p "$PACKAGES"
	cd "$PACKAGES" || exit
	exec 9>"$1.lock"
	flock 9
	[ ! -d "$1" ] || exit 0
	mkdir -p "$1.part"
	cd "$1.part" || exit
	apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User=root download "${@:2}"
	for deb in ./*.deb; do dpkg-deb -x "$deb" . && rm "$deb"; done
	if [ -d lib/modules ] && [ -d boot ]; then depmod -b . "$(ls lib/modules)"; fi
	mv "$PWD" "../$1"
)

# unpack_kernel METAPACKAGE: sets $kernel to its folder and $kver to its version.
unpack_kernel() {
	unpack "$1" "$(apt-cache depends "$1" | awk '/Depends: linux-image/ && !n++ {print $2}')"
	kernel=$PACKAGES/$1
	kver=$(ls "$kernel/lib/modules")
}

# add_modules MODULE...: copies them and what they need to root/modules, with the order to load them in.
add_modules() {
	local module file
	for module; do modprobe -d "$kernel" -S "$kver" --show-depends "$module"; done |
		awk '$1 == "insmod" && !seen[$2]++ {print $2}' |
		while read -r file; do
			module=$(basename "${file%.xz}")
			xz -dcf "$file" >"root/modules/$module"
			echo "$module" >>root/modules/order
		done
}
