# shellcheck shell=bash
# To be sourced: start, stop and talk to the two guests.
LAB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
BUILD=${BUILD:-$LAB/../../../build/lab}
SHARE=$BUILD/share

boot_one() { # node, MAC, on if it listens for the other guest
	rm -f "$BUILD/$1".{in,out,pid}
	mkfifo "$BUILD/$1".{in,out}
	# Relative paths, since a socket path must be under 108 bytes.
	# The timeout ends a guest that a killed test left behind.
	(cd "$BUILD" && exec timeout 1h qemu-system-x86_64 -accel tcg -m 1024 -nodefaults -nic none \
		-display none -no-reboot -pidfile "$1.pid" \
		-kernel vmlinuz -initrd initramfs.cpio \
		-append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests node=$1" \
		-serial "file:$1.console" -serial "pipe:$1" \
		-virtfs local,path=share,mount_tag=share,security_model=none \
		-virtfs local,path=/usr,mount_tag=usr,security_model=none,readonly=on,multidevs=remap \
		-netdev "stream,id=n,server=$3,addr.type=unix,addr.path=wire.sock" \
		-device "virtio-net-pci,netdev=n,mac=$2,romfile=") </dev/null >"$BUILD/$1.qemu" 2>&1 &
}

reply_from() { timeout "${JOB_TIMEOUT:-400}" head -n 1 "$BUILD/$1.out"; }

boot() {
	rm -f "$BUILD/wire.sock"
	boot_one a 02:00:00:00:00:01 on
	# shellcheck disable=SC2016
	timeout 120 sh -c 'until [ -S "$0" ]; do sleep 0.1; done' "$BUILD/wire.sock" || return
	boot_one b 02:00:00:00:00:fe off
	[ "$(reply_from a)" = ready ] && [ "$(reply_from b)" = ready ]
}

halt() {
	local n
	for n in a b; do
		if [ -f "$BUILD/$n.pid" ]; then kill "$(cat "$BUILD/$n.pid")"; fi
	done
}

on() { # node, shell text: runs it in the guest, prints its output, returns its status
	local node=$1 rc
	shift
	printf '%s\n' "$*" >"$SHARE/$node.job"
	echo go 1<>"$BUILD/$node.in"
	rc=$(reply_from "$node") || { echo "guest $node does not answer" >&2; exit 1; }
	cat "$SHARE/$node.out"
	return "$rc"
}
