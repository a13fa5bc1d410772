# shellcheck shell=dash
# Runs in the guest: sh scenarios.sh NAME.  OpenSM is on host 1 unless said otherwise.
name=$1
# shellcheck source-path=SCRIPTDIR source=guest-lib.sh
. "$(dirname "$0")/guest-lib.sh"

NO_REREGISTER='no_clients_rereg TRUE'
SA_DUMP='sa_db_dump TRUE'
SA_LOAD='sa_db_file /tmp/sm1/opensm-sa.dump'

# boot [LINE_OF_OPENSM_CONF...]: capture from before the first sweep until IPoIB has settled.
boot() {
	capture
	quiet_boot "$@"
}

# The same without the capture.
quiet_boot() {
	ipoib_up 1 2 3 4
	start_sm 1 "$@"
	sleep 8
}

# renumber LID1 LID2 LID3 LID4 [LINE_OF_OPENSM_CONF...]: restart OpenSM with another guid2lid.
renumber() {
	stop_sm 1
	mark "guid2lid becomes $1 $2 $3 $4"
	lids 1 "$1" "$2" "$3" "$4"
	shift 4
	sleep 1
	start_sm 1 "$@"
}

# stale_connect LID1 LID2 LID3 LID4: host 2 resolves its route to host 3 before the LIDs change, and connects after.
stale_connect() {
	connect 2 3 10 &
	local client=$!
	sleep 2
	renumber "$@"
	wait $client
}

scenario_healthy() {
	fabric
	boot 'log_flags 0x07'
	pings 2 3 3
	pings 3 4 3
	pings 4 1 3
	serve 3
	sleep 1
	connect 2 3
	run saquery -C host2 NR
	run saquery -C host2 PR
	run saquery -C host4 MCMR
	run ibnetdiscover -C host4
	sleep 30
}

# OpenSM restarts and no LID moves.
scenario_healthy_sm_restart() {
	fabric
	boot
	pings 2 3 30 &
	sleep 5.5
	renumber 11 12 13 14
	sleep 30
}

# Host 2 reaches host 4 through host 3, so packets for host 4's address rightly go to host 3's LID.
scenario_healthy_gateway() {
	fabric
	quiet_boot
	on 3 sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.ib3.send_redirects=0
	ip -n h2 route add 192.0.2.4 via 192.0.2.3
	capture
	pings 2 4 20
}

# Host 3 goes from LID 13 to 23 while host 2 pings it.  OpenSM's defaults: all are told to reregister.
scenario_lid_move_reregister() {
	fabric
	boot
	pings 2 3 40 &
	sleep 5.5
	renumber 11 12 23 14
	sleep 40
}

# The same, but nobody is told.  Then the cures are tried, from the mildest.
scenario_lid_stale_unowned() {
	fabric
	boot
	pings 2 3 120 &
	sleep 5.5
	renumber 11 12 23 14 "$NO_REREGISTER"
	sleep 120
	mark "host2 is idle for 200 s"
	sleep 200
	pings 2 3 5
	run ip -n h2 neigh flush dev ib2
	pings 2 3 5
	run ip -n h2 link set ib2 down
	ipoib_up 2
	sleep 3
	pings 2 3 5
}

# Host 4 gets the LID that host 3 leaves.
scenario_lid_stale_reassigned() {
	fabric
	boot
	pings 2 3 70 &
	sleep 5.5
	renumber 11 12 23 13 "$NO_REREGISTER"
	sleep 70
}

# OpenSM reloads its multicast groups from a file, and asks nobody to reregister.
# Broadcasts keep working here, unlike above.
scenario_lid_stale_sa_db() {
	fabric
	boot "$SA_DUMP"
	pings 2 3 90 &
	sleep 15.5
	renumber 11 12 23 14 "$SA_LOAD" "$NO_REREGISTER"
	sleep 80
	mark "host2 is idle for 200 s"
	sleep 200
	pings 2 3 5
	run ip -n h2 neigh flush dev ib2
	pings 2 3 5
	pings 3 2 5
	renumber 11 12 23 14
	sleep 3
	pings 2 3 5
}

# The same fault, two minutes old when the capture starts.  Each end pings the other.
scenario_lid_stale_sa_db_late() {
	fabric
	quiet_boot "$SA_DUMP"
	pings 2 3 15
	renumber 11 12 23 14 "$SA_LOAD" "$NO_REREGISTER"
	sleep 120
	capture
	pings 2 3 15
	pings 3 2 15
	pings 4 3 3
}

# The Set that tells host 2 to reregister is lost, and so are its retries.
scenario_lid_stale_set_lost() {
	fabric
	boot
	pings 2 3 90 &
	sleep 5.5
	switch drop 1 2 4 1=81 3=02 16=0015
	renumber 11 12 23 14
	sleep 90
}

# Somebody sets host 3's LID with ibportstate.  The next heavy sweep puts it back.
scenario_lid_set_by_hand() {
	fabric
	boot
	pings 2 3 60 &
	sleep 5.5
	run ibportstate -C host3 -D 0 1 lid 23
	sleep 40
	signal_sm 1 HUP
	sleep 20
}

# Host 3 and the SM's host swap LIDs, with OpenSM's defaults.
scenario_lid_swap_with_sm() {
	fabric
	boot
	pings 2 3 30 &
	sleep 5.5
	renumber 13 12 11 14
	sleep 30
}

# Host 2 resolves its route, host 3 moves, host 2 connects.  A new connection then works.
scenario_cm_stale_path() {
	fabric
	boot
	serve 3
	sleep 1
	stale_connect 11 12 23 14
	connect 2 3
}

# The old LID now belongs to host 4, where nothing listens.
scenario_cm_stale_path_reassigned() {
	fabric
	boot
	serve 3
	sleep 1
	stale_connect 11 12 23 13
	connect 2 3
}

# The requester is the one that moves between its route and its REQ.
scenario_cm_stale_own_lid() {
	fabric
	boot
	serve 3
	sleep 1
	stale_connect 11 22 13 14
	connect 2 3
}

# IPoIB connected mode: the send fails, and every new REQ takes the cached path.
scenario_ipoib_cm_stale() {
	fabric
	connected_mode 2 3 4
	boot
	pings 2 3 100 &
	sleep 5.5
	renumber 11 12 23 14 "$NO_REREGISTER"
	sleep 100
}

scenario_ipoib_cm_move_reregister() {
	fabric
	connected_mode 2 3 4
	boot
	pings 2 3 40 &
	sleep 5.5
	renumber 11 12 23 14
	sleep 100
}

# Both ends dial at once: the switch holds each REQ for 200 ms.
scenario_ipoib_cm_both_dial() {
	fabric
	connected_mode 2 3
	boot
	switch delay 200 -1 -1 2 1=07 16=0010
	pings 2 3 5 &
	pings 3 2 5
	pings 2 3 2 -s 9000
	run ip -n h2 link set ib2 down
	sleep 10
}

# OpenSM is killed and its host stays up.  Later it comes back.
scenario_sm_killed() {
	fabric
	capture
	ipoib_up 1 2 3
	start_sm 1
	sleep 8
	pings 2 3 3
	serve 3
	stop_sm 1 KILL
	ipoib_up 4
	pings 2 3 3
	pings 2 1 5
	connect 2 3
	sleep 40
	start_sm 1
	sleep 20
	pings 4 2 3
}

# OpenSM hangs, with its agents still registered.
scenario_sm_hung() {
	fabric
	capture
	ipoib_up 1 2 3
	start_sm 1
	sleep 8
	pings 2 3 3
	serve 3
	signal_sm 1 STOP
	ipoib_up 4
	pings 2 1 5
	connect 2 3
	sleep 40
	signal_sm 1 CONT
	sleep 20
	pings 4 2 3
}

# The master's cable is pulled, and the standby on host 4 takes over.
scenario_sm_failover() {
	fabric
	lids 4 11 12 13 14
	boot 'sm_priority 10'
	start_sm 4
	sleep 25
	serve 3
	pings 2 3 80 &
	sleep 2.5
	mark "the cable of host1 is pulled"
	switch link 1 down
	connect 2 3
	sleep 70
	connect 2 3
}

# A second OpenSM of higher priority is handed the subnet.
scenario_sm_handover() {
	fabric
	lids 4 11 12 13 14
	boot
	pings 2 3 40 &
	sleep 2.5
	start_sm 4 'sm_priority 10'
	sleep 45
}

child() { # HOST: an interface in partition 0x8001, at 198.51.100.HOST
	mark "host$1 gets a child interface with P_Key 0x8001"
	ip -n "h$1" link add link "ib$1" name "ib$1.8001" type ipoib pkey 0x8001
	ip -n "h$1" addr add "198.51.100.$1/24" dev "ib$1.8001"
	ip -n "h$1" link set "ib$1.8001" up
}

# Host 4 has an interface for a partition that it is not in.
scenario_pkey_not_member() {
	fabric
	partitions 'Default=0x7fff, ipoib: ALL=full;' "p1=0x0001, ipoib: $(guid 2)=full, $(guid 3)=full;"
	boot
	for n in 2 3 4; do child $n; done
	sleep 5
	pings 2 198.51.100.3 3
	pings 4 198.51.100.3 5
	pings 2 198.51.100.4 5
	sleep 20
}

# The partition lacks the flag ipoib, so it has no broadcast group.
scenario_pkey_no_group() {
	fabric
	partitions 'Default=0x7fff, ipoib: ALL=full;' 'p1=0x0001: ALL=full;'
	boot
	for n in 2 3; do child $n; done
	sleep 5
	pings 2 198.51.100.3 5
	sleep 50
}

# Hosts 2 and 3 are both limited members, so they reach host 4 and not each other.
scenario_pkey_limited() {
	fabric
	partitions "Default=0x7fff, ipoib: ALL=limited, SELF=full, $(guid 4)=full;"
	boot
	serve 3
	pings 2 4 3
	pings 2 3 10
	connect 2 3
	sleep 10
}

# The broadcast group has MTU 4096 and host 3's port 2048.
scenario_join_mtu() {
	fabric mtu=5,5,4,5
	partitions 'Default=0x7fff, ipoib, mtu=5: ALL=full;'
	boot
	pings 2 4 3
	pings 2 3 5
	sleep 50
}

# Host 3's cable is out for 15 s.  Its LID stays.
scenario_link_bounce() {
	fabric
	boot
	pings 2 3 50 &
	sleep 3.5
	mark "the cable of host3 is pulled"
	switch link 3 down
	sleep 15
	mark "the cable of host3 is back"
	switch link 3 up
	sleep 40
}

# rmpp_loss FROM TO COUNT OFFSET=HEX...: host 2 asks for all paths, 8 segments, and the switch drops.
rmpp_loss() {
	fabric
	boot
	switch drop "$@" 1=03
	run saquery -C host2 -t 5000 PR
	sleep 50
}
scenario_rmpp_lost_segment() { rmpp_loss 1 2 1 25=01 28=00000004; }
scenario_rmpp_lost_last_ack() { rmpp_loss 2 1 1 25=02 28=00000008; }
scenario_rmpp_segment_always_lost() { rmpp_loss 1 2 -1 25=01 28=00000004; }

# The scenarios from here on need madcap; see record.sh.

# The tap starts long after ib_sa made its address handles.  The SM's host also asks itself.
scenario_tap_late() {
	fabric
	quiet_boot
	capture
	serve 3
	sleep 1
	connect 2 3
	run saquery -C host1 NR
	run perfquery -C host1
	run smpquery -C host1 nodeinfo 11
	sleep 2
}

# Host 2's cable is pulled while its REQ waits.
scenario_tap_port_lost() {
	fabric
	quiet_boot
	pings 2 3 2
	capture -i host2:1
	serve 3
	sleep 1
	switch drop 2 3 -1 1=07
	connect 2 3 &
	sleep 2
	switch link 2 down
	sleep 30
}

# saquery asks a stopped OpenSM once.
scenario_tap_gives_up() {
	fabric
	quiet_boot
	capture -i host2
	signal_sm 1 STOP
	run saquery -C host2 -t 3000 NR
	sleep 2
}

# 2000 queries find madcap stopped, with room for about 400 MADs.
scenario_tap_overflow() {
	fabric
	quiet_boot
	capture -i host2 --buffer 256K
	kill -STOP "$tap_pid"
	run sastorm host2 2000
	kill -CONT "$tap_pid"
	sleep 2
}

# The same storm without the tap, with only its hooks at work, and with the analysis too.
# While madcap is stopped, its buffer must hold the MADs of both ends.
scenario_tap_cost() {
	fabric
	quiet_boot
	sastorm host2 1000 >/dev/null
	sastorm host2 10000 >>"/tmp/out/$name.tap.times"
	start_tap -i host2
	sleep 2
	kill -STOP "$tap_pid"
	sastorm host2 10000 >>"/tmp/out/$name.tap.times"
	kill -CONT "$tap_pid"
	sleep 30
	sastorm host2 10000 >>"/tmp/out/$name.tap.times"
	capture_links
}

"scenario_$(echo "$name" | tr - _)" 2>>/tmp/said
finish
