#!/bin/busybox sh
# shellcheck shell=dash disable=SC2154
# PID 1 of both guests.  $node (a or b) comes from the kernel command line.
/bin/busybox --install -s /bin
export PATH=/share/bin:/usr/bin:/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
while read -r m; do insmod "/modules/$m" 2>/dev/null; done </modules/order
mount -t configfs configfs /sys/kernel/config
mount -t securityfs security /sys/kernel/security
mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144 share /share

# with_host_usr COMMAND...: for large programs of the machine outside, such as tshark and systemd.
with_host_usr() {
	if [ ! -d /host/usr/bin ]; then
		mount -t tmpfs host /host
		mkdir /host/usr /host/proc /host/sys /host/dev /host/tmp /host/run /host/etc /host/var /host/root
		mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=262144,cache=loose usr /host/usr
		for d in bin sbin lib lib64; do ln -s usr/$d /host/$d; done
		for d in proc sys dev tmp; do mount --rbind /$d /host/$d; done
		cp /etc/passwd /etc/group /host/etc/
	fi
	chroot /host "$@"
}

# await CONDITION: for up to 5 minutes, as the machine outside may be very busy.
await() {
	local end=$(($(date +%s) + 300))
	until eval "$1" >/dev/null; do
		[ "$(date +%s)" -lt $end ] || return 1
		sleep 0.2
	done
}

# Busybox's shell prefers its own applets, and its ip is too small.
ip() { /usr/bin/ip "$@"; }
echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set lo up
if [ "$node" = a ]; then
	N=1 IF=eth0
else
	# The bridge stands for the wire.  A packet dropped there is in the
	# sender's capture and not in the receiver's.
	N=2 IF=veth0
	ip link add veth0 address 02:00:00:00:00:02 type veth peer name veth1
	ip link add wire type bridge mcast_snooping 0
	for i in eth0 veth1 wire; do echo 1 >/proc/sys/net/ipv6/conf/$i/disable_ipv6; done
	for i in eth0 veth1; do ip link set $i master wire up; done
	# Or the bridge also answers ARP for our address, with its own MAC.
	ip link set wire arp off up
fi
ip link set $IF up
ip addr add 192.0.2.$N/24 dev $IF
ip addr add 2001:db8::$N/64 dev $IF
ip link add link $IF name vlan100 up type vlan id 100
ip addr add 198.51.100.$N/24 dev vlan100
rdma link add rxe0 type rxe netdev $IF

# Each line on the second serial port means "run /share/$node.job".
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r _ <&3; do
	command eval "$(cat "/share/$node.job")" >/tmp/job.out 2>&1 </dev/null
	rc=$?
	cat /tmp/job.out >"/share/$node.out"
	rm /tmp/job.out
	echo $rc >&3
done
