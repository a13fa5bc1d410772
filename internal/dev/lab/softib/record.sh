#!/bin/bash
# record.sh [SCENARIO...]: boot the guest and record (default: all but those of the tap).
# Captures go to $CAPS, and what the kernel and the programs said to $CAPS/logs.
# With $MADCAP, the path of a static madcap, its kernel tap records each scenario too.
set -eu
LAB=$(cd "$(dirname "$0")" && pwd)
BUILD=${BUILD:-$LAB/../../../../build/lab/softib}
CAPS=${CAPS:-$BUILD/captures}
SHARE=$BUILD/share

names=("$@")
[ $# -gt 0 ] || mapfile -t names < <(sed -n 's/^scenario_\([a-z0-9_]*\)().*/\1/p' "$LAB/scenarios.sh" | grep -v ^tap_ | tr _ -)
rm -rf "$SHARE"
mkdir -p "$CAPS/logs" "$SHARE/out"
cp "$LAB/guest-lib.sh" "$LAB/scenarios.sh" "$SHARE/"
[ -z "${MADCAP:-}" ] || cp "$MADCAP" "$SHARE/madcap"
printf '%s\n' "${names[@]}" >"$SHARE/names"

# With -icount the guest's clock counts instructions and skips idle time: a
# busy machine causes no timeouts, and minutes of waiting take seconds.
status=0
timeout "${LIMIT:-1800}" qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off -rtc clock=vm -m 1024 \
	-nodefaults -nic none -display none -no-reboot -serial "file:$BUILD/console" \
	-kernel "$BUILD/vmlinux" -initrd "$BUILD/initramfs.cpio" \
	-append "console=ttyS0 quiet panic=-1 oops=panic mitigations=off cryptomgr.notests log_buf_len=4M" \
	-virtfs "local,path=$SHARE,mount_tag=share,security_model=none" </dev/null || status=1

for name in "${names[@]}"; do
	if [ -s "$SHARE/out/$name.log" ]; then
		mv "$SHARE/out/$name".*log "$CAPS/logs/"
		for f in "$SHARE/out/$name".*pcap; do gzip -9n <"$f" >"$CAPS/${f##*/}.gz"; done
		find "$SHARE/out" -name "$name.tap*" -exec mv -t "$CAPS" {} +
	else
		echo "$name was not recorded; see $BUILD/console" >&2
		status=1
	fi
done
exit $status
