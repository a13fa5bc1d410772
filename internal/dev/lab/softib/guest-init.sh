#!/bin/busybox sh
# shellcheck shell=dash
# PID 1 of the guest: runs the scenarios in /share/names, and powers off.
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
while read -r m; do
	case $m in
	ib_ipoib.ko) insmod "/modules/$m" recv_queue_size=64 ;;
	*) insmod "/modules/$m" ;;
	esac
done </modules/order
mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144 share /share

# The clock races while the guest waits for the outside, so scenarios keep off /share.
mkdir /lab
cp /share/*.sh /share/names /lab/
[ ! -f /share/madcap ] || cp /share/madcap /usr/bin/
while read -r name; do
	mount -t tmpfs tmp /tmp
	mkdir /tmp/out
	# Its processes and network namespaces end with it.
	unshare -mpf --mount-proc sh /lab/scenarios.sh "$name" </dev/null || cat /tmp/said
	cp /tmp/out/* /share/out/
	umount /tmp
	rm -rf /run/netns
	rmmod softib
	dmesg -c >/dev/null
done </lab/names
poweroff -f
