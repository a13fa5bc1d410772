#!/bin/bash
# Fetch Debian's kernel, its headers, OpenSM and ping (never installed), compile the module
# and the programs, and pack an initramfs.  Everything goes under $BUILD.
set -euo pipefail
LAB=$(cd "$(dirname "$0")" && pwd)
BUILD=${BUILD:-$LAB/../../../../build/lab/softib}
# shellcheck source-path=SCRIPTDIR source=../debian.sh
. "$LAB/../debian.sh"
mkdir -p "$BUILD/module"
cd "$BUILD"

MODULES=(virtio_pci 9p 9pnet_virtio ib_umad rdma_ucm ib_ipoib)
PROGRAMS="ip saquery smpquery sminfo ibportstate ibnetdiscover perfquery"

unpack_kernel linux-image-amd64
mapfile -t more < <(apt-cache depends "linux-headers-$kver" | awk '/Depends: linux-(headers|kbuild)/ {print $2}')
unpack headers "linux-headers-$kver" "${more[@]}"
# Installed, OpenSM would start on any InfiniBand port of this machine.
unpack programs opensm iputils-ping
if [ ! -f vmlinux ]; then # unpacking it under emulation would take longer than the boot
	at=$(LC_ALL=C grep -abo -m 1 $'\xfd7zXZ' "$kernel/boot/vmlinuz-$kver" | cut -d: -f1 | head -n 1)
	xz -dc --single-stream <(tail -c "+$((at + 1))" "$kernel/boot/vmlinuz-$kver") >vmlinux
fi

kdir=$PACKAGES/headers/usr/src/linux-headers-$kver
echo "include ${kdir%-amd64}-common/Makefile" >"$kdir/Makefile"
cp -p "$LAB/softib.c" "$LAB/sma.h" module/
echo 'obj-m := softib.o' >module/Kbuild
make -s -C "$kdir" M="$PWD/module" CONFIG_DEBUG_INFO_BTF_MODULES= modules

rm -rf root
mkdir -p root/{bin,usr/bin,etc,proc,sys,dev,tmp,run,var,share,modules}
gcc -O2 -Wall -Wextra -o root/usr/bin/ibswitch "$LAB/ibswitch.c"
gcc -O2 -Wall -Wextra -o root/usr/bin/cmraw "$LAB/cmraw.c"
gcc -O2 -Wall -Wextra -o root/usr/bin/sastorm "$LAB/sastorm.c" -libumad
cp "$(command -v busybox)" root/bin/
cp "$PACKAGES"/programs/{bin/ping,usr/sbin/opensm} root/usr/bin/
for p in $PROGRAMS; do cp -L "$(command -v "$p")" root/usr/bin/; done
for p in root/usr/bin/*; do ldd "$p"; done | grep -o '/[^ ]*' | sort -u | xargs cp -L --parents -t root
cp -L --parents -t root /lib/x86_64-linux-gnu/libgcc_s.so.1 # loaded with dlopen
ln -s ../run root/var/run

add_modules "${MODULES[@]}"
strip --strip-debug -o root/modules/softib.ko module/softib.ko
install -m 755 "$LAB/guest-init.sh" root/init
(cd root && find . | cpio -o -H newc --quiet) >initramfs.cpio
echo "built for kernel $kver"
