#!/bin/bash
# Fetch Debian's kernel (never installed), compile the test programs and pack
# a self-contained initramfs.  Everything goes under $BUILD.  $KERNEL names another metapackage.
set -euo pipefail
LAB=$(cd "$(dirname "$0")" && pwd)
BUILD=${BUILD:-$LAB/../../../build/lab}
# shellcheck source-path=SCRIPTDIR source=debian.sh
. "$LAB/debian.sh"
mkdir -p "$BUILD/share/bin"
cd "$BUILD"

MODULES=(virtio_pci virtio_net 9p 9pnet_virtio veth bridge 8021q crc32_generic
  crc32c_generic rdma_rxe rdma_ucm ib_umad nf_tables nft_numgen nft_meta_bridge
  nvmet_rdma nvme_rdma brd)
PROGRAMS="tcpdump ip rdma nft rping ucmatose udaddy ibv_devinfo setpriv"

unpack_kernel "${KERNEL:-linux-image-amd64}"
cp "$kernel/boot/vmlinuz-$kver" vmlinuz

gcc -O2 -Wall -Wextra -o share/bin/cmlab "$LAB/guest/cmlab.c" -lrdmacm -libverbs
gcc -O2 -Wall -Wextra -o share/bin/rmpplab "$LAB/guest/rmpplab.c" -libumad

rm -rf root
mkdir -p root/{bin,usr/bin,etc/libibverbs.d,proc,sys,dev,tmp,share,host,modules}
libs_of() { ldd "$1" | grep -o '/[^ ]*' | xargs cp -L --parents -t root; }
cp "$(command -v busybox)" root/bin/
for p in $PROGRAMS; do
	cp -L "$(command -v "$p")" root/usr/bin/
	libs_of "root/usr/bin/$p"
done
for p in cmlab rmpplab; do libs_of "share/bin/$p"; done
# Loaded with dlopen, so ldd does not list them.
cp -L --parents -t root /usr/lib/x86_64-linux-gnu/libibverbs/librxe-rdmav*.so \
	/lib/x86_64-linux-gnu/libgcc_s.so.1
echo 'driver rxe' >root/etc/libibverbs.d/rxe.driver
echo 'root:x:0:0::/:/bin/sh' >root/etc/passwd
echo 'root:x:0:' >root/etc/group

add_modules "${MODULES[@]}"
install -m 755 "$LAB/guest/init.sh" root/init
(cd root && find . | cpio -o -H newc --quiet) >initramfs.cpio
echo "built for kernel $kver"
