# shellcheck shell=bash disable=SC2016 # $IF is for the guest's shell
# Sourced by record.sh.  A function with a dash in its name records the sample of that name.
# Guest a is the client or sender, guest b the server or receiver.

A=192.0.2.1 B=192.0.2.2 A6=2001:db8::1 B6=2001:db8::2 BVLAN=198.51.100.2
ROCE='udp port 4791'

rping_to() { serve b "rping -s -a $1 -p 7174 -C 3"; run a "timeout 40 rping -c -a $1 -p 7174 -C 3 -v"; }
cm_server() { serve b "cmlab server $B 7471 $*"; }
cm_client() { run a "cmlab client $B 7471 $*"; }
# RMPP runs over IPv6, since over IPv4 the kernel's sender ignores ACKs (see README).
receiver() { serve b "rmpplab $1 $B6 $A6 ${*:2}"; }
sender() { run a "rmpplab $1 $A6 $B6 ${*:2}"; }
over_ipv4() { local A6=$A B6=$B; "$@"; }

# CM, healthy
cm-rping-ipv4() { tap a "" '-i $IF'; rping_to "$B"; } # no filter, so ARP and ND too
cm-rping-ipv6() { tap a ""; rping_to "$B6"; }
cm-rping-vlan() { tap a "" '-i $IF'; rping_to "$BVLAN"; }
cm-rping-any() { tap a .sll1 "-i any -y LINUX_SLL $ROCE"; tap b .at-b "-i any $ROCE"; rping_to "$B"; }
cm-rping-snap128() { tap a "" "-i \$IF -s 128 $ROCE"; rping_to "$B"; }
cm-ucmatose-100() { tap a ""; serve b "ucmatose -b $B -c 100 -C 1 -S 16"; run a "timeout 100 ucmatose -s $B -c 100 -C 1 -S 16"; }
cm-sidr() { tap a ""; serve b "udaddy -b $B -c 2 -C 2"; run a "timeout 30 udaddy -s $B -c 2 -C 2"; }
cm-sequential-5() { tap a ""; cm_server -n 5; cm_client -n 5 -d 200; }
cm-slow-accept() { tap a ""; cm_server -d 15000; cm_client; }

# CM, faulty
cm-no-listener() { tap a ""; cm_client -n 6 -d 300; }
cm-sidr-no-listener() { tap a ""; run a "timeout 10 udaddy -s $B"; }
cm-consumer-reject() { tap a ""; cm_server -r go-away-0123456789; cm_client; }
cm-reject-then-accept() { tap a ""; cm_server -n 4 -r busy -j 3; cm_client -n 4 -d 500; }
cm-lost-rep() { drop "$(cm REP)" 1; tap_both; cm_server; cm_client; }
cm-lost-rtu() { drop "$(cm RTU)" 1; tap_both; cm_server; cm_client -h 10000; }
cm-lost-rtu-early-dreq() { drop "$(cm RTU)" 1; tap_both; cm_server; cm_client -h 500; }
cm-lost-dreq() { drop "$(cm DREQ)" 1; tap_both; cm_server; cm_client; }
cm-stale-connected() { tap a ""; cm_server -q 0x700; cm_client -n 2 -q 0x500 -k -d 500; }
cm-client-gives-up() { drop "$(cm REQ)"; tap a ""; run a "timeout 15 cmlab client $B 7471"; }
cm-blackhole() { drop ""; tap a ""; cm_client; }

# RMPP, kernel on both ends, healthy
one_way() { receiver kernel recv wait:60000; sender kernel "send:$1" "wait:${2:-1000}"; }
rmpp-1seg() { tap a ""; one_way 100:1; }
rmpp-5seg() { tap a ""; one_way 1000:2; }
rmpp-100k() { tap a ""; one_way 100000:3 3000; }
rmpp-two-sided() { tap a ""; receiver kernel recv reply:20000:10 wait:60000; sender kernel retry:5000:3 request:1000:9 recv wait:500; }
rmpp-snap128() { tap a "" "-i \$IF -s 128 $ROCE"; one_way 1000:2; }

# RMPP, kernel on both ends, faulty
rmpp-lost-segment() { drop "$(rmpp DATA 5)" 1; tap_both; one_way 2000:11 5000; }
rmpp-lost-segment-100k() { drop "$(rmpp DATA 100)" 1; tap_both; one_way 100000:12 7000; }
rmpp-lost-first-ack() { drop "$(rmpp ACK 1)" 1; tap_both; one_way 1000:14 5000; }
rmpp-ipv4-acks-ignored() { tap a ""; over_ipv4 one_way 1000:5 8500; }
rmpp-receiver-gone() { drop "$(rmpp DATA '> 3')"; tap_both; receiver kernel wait:2000; sender kernel send:2000:18 recv; }
rmpp-receiver-timeout() { drop "$(rmpp DATA '> 3')"; tap_both; receiver kernel wait:60000; sender kernel send:2000:19 wait:44000; }
rmpp-ack-storm() { # thousands of frames, so keep the first 60
	tap a "" "-i \$IF -c 60 $ROCE"; receiver kernel-no-get recv reply:1000:10 wait:500
	sender kernel retry:1000:0 request:1000:9 recv
}

# RMPP, one end made by script against the kernel
rmpp-user-small-window() {
	tap a ""; receiver user recv ack:1:3 recv:2 ack:3:5 recv:2 ack:5:7 recv:2 ack:7:9 wait:60000
	sender kernel send:1500:23 wait:3000
}
rmpp-bad-beyond-window() {
	tap a ""; receiver kernel recv wait:60000
	sender user load:15000:24 data:1 recv data:66 wait:1000 data:2:65 recv data:67:70 wait:1000 data:66 recv
}
rmpp-bad-second-before-ack() {
	tap a ""; receiver user recv:2 ack:1:65 recv:4 ack:5:65 wait:60000
	sender user load:1000:27 data:1:2 recv wait:500 data:2:5 recv
}
rmpp-late-first-ack() {
	tap a ""; receiver user recv:2 ack:1:2 recv ack:2:5 recv:3 ack:5:5 wait:60000
	sender kernel send:1000:28 wait:4000
}
rmpp-bad-first-flag() { tap a ""; receiver kernel wait:60000; sender user load:1000:25 data:1 recv first:2 wait:1500; }
answered_with() { tap a ""; receiver user recv "$@" wait:60000; sender kernel send:1000:26 wait:3000; }
rmpp-bad-ack-past-end() { answered_with ack:1:65 recv:4 ack:9:65; }
rmpp-bad-window-shrinks() { answered_with ack:1:65 recv:4 ack:5:10 recv:4 ack:5:65; }
rmpp-user-stop() { answered_with stop:1; }

# NVMe over Fabrics: a CM user inside the kernel
nvme_target() {
	on b "cd /sys/kernel/config/nvmet; [ -d ports/1 ] || {
		s=subsystems/nqn.2014-08.org.example:lab; mkdir \$s \$s/namespaces/1 ports/1
		echo 1 >\$s/attr_allow_any_host
		echo -n /dev/ram0 >\$s/namespaces/1/device_path; echo 1 >\$s/namespaces/1/enable
		echo rdma >ports/1/addr_trtype; echo ipv4 >ports/1/addr_adrfam
		echo $B >ports/1/addr_traddr; echo 4420 >ports/1/addr_trsvcid
		ln -s \$PWD/\$s ports/1/subsystems/; }; cd /; dmesg -c >/dev/null"
}
nvme_connect() {
	run a "dmesg -c >/dev/null; echo transport=rdma,traddr=$B,nqn=nqn.2014-08.org.example:lab,$1 >/dev/nvme-fabrics; sleep 1; dmesg -c"
}
nvme_delete() { run a 'echo 1 >/sys/class/nvme/nvme0/delete_controller; dmesg -c'; }
nvme-connect() { nvme_target; tap a ""; nvme_connect trsvcid=4420; nvme_delete; run b dmesg -c; }
