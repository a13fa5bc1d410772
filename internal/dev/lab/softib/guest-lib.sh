# shellcheck shell=dash
# What scenarios are made of.  Host N has the device hostN, the network namespace hN
# with ibN at 192.0.2.N, the port GUID 0x001405000000a0N1 and at first the LID 1N.

: "${name:?the name of the scenario}"

# Busybox's shell prefers its own applets.
ip() { /usr/bin/ip "$@"; }
on() { local n=$1; shift; ip netns exec "h$n" "$@"; }
guid() { echo "0x001405000000a0${1}1"; }
switch() { echo "$*" >&3; }
mark() { switch "mark == $*"; sleep 0.01; }

# Puts the time before each line, on the clock of dmesg.
stamp() {
	local line up
	while IFS= read -r line; do
		read -r up _ </proc/uptime
		printf '[%7s0000] %s%s\n' "$up" "$1" "$line"
	done >>/tmp/said
}
run() { mark "$*"; "$@" 2>&1 | stamp '    '; }

# fabric [MODULE_PARAMETER...]: adapters, namespaces and the switch, with all cables in.
fabric() {
	local n
	insmod /modules/softib.ko "$@"
	for n in 4 3 2 1; do
		ip netns add "h$n"
		ip link set "ib$((n - 1))" netns "h$n"
		ip -n "h$n" link set "ib$((n - 1))" name "ib$n"
		ip -n "h$n" addr add "192.0.2.$n/24" dev "ib$n"
		ip -n "h$n" link set lo up
	done
	mkfifo /tmp/switch
	ibswitch </tmp/switch >>/tmp/said 2>&1 &
	switch_pid=$!
	renice -n -10 "$switch_pid"
	exec 3>/tmp/switch
	for n in 1 2 3 4; do switch link "$n" up; done
	echo 1 >/sys/module/ib_ipoib/parameters/debug_level
	lids 1 11 12 13 14
	partitions 'Default=0x7fff, ipoib: ALL=full;'
}

# capture [FLAG_OF_MADCAP_LIVE...]: on every link, and with the tap if madcap is there.
capture() {
	[ ! -x /usr/bin/madcap ] || start_tap "$@"
	capture_links
}

capture_links() { switch capture "/tmp/out/$name"; mark capture starts; }

start_tap() {
	local out=/tmp/out/$name.tap
	: >"$out.err"
	madcap live --format ndjson -w "$out.pcapng" "$@" >"$out.ndjson" 2>"$out.err" 3>&- &
	tap_pid=$!
	while kill -0 "$tap_pid" && ! grep -q 'capturing on' "$out.err"; do sleep 0.1; done
}

stop_tap() {
	[ -z "${tap_pid:-}" ] || { kill "$tap_pid" && wait "$tap_pid"; }
	tap_pid=
}

partitions() { printf '%s\n' "$@" >/tmp/partitions.conf; }

# lids SM_HOST LID1 LID2 LID3 LID4: the guid2lid cache of the OpenSM on that host.
lids() {
	local dir=/tmp/sm$1 n=0 lid
	shift
	mkdir -p "$dir"
	{
		printf '0x001405000000f000 0x0001 0x0001\n\n'
		for lid; do
			n=$((n + 1))
			printf '%s 0x%04x 0x%04x\n\n' "$(guid $n)" "$lid" "$lid"
		done
	} >"$dir/guid2lid"
}

# start_sm HOST [LINE_OF_OPENSM_CONF...]
start_sm() {
	local n=$1 dir=/tmp/sm$1
	shift
	mkdir -p "$dir"
	printf '%s\n' 'force_log_flush TRUE' "dump_files_dir $dir" "$@" >"$dir/conf"
	mark "OpenSM starts on host$n $*"
	OSM_CACHE_DIR=$dir opensm -F "$dir/conf" -g "$(guid "$n")" -P /tmp/partitions.conf \
		-f "/tmp/out/$name.opensm$n.log" >/dev/null 2>&1 3>&- &
	echo $! >"$dir/pid"
}

signal_sm() { mark "OpenSM on host$1 gets SIG$2"; kill "-$2" "$(cat "/tmp/sm$1/pid")"; }
stop_sm() { signal_sm "$1" "${2:-TERM}"; wait "$(cat "/tmp/sm$1/pid")"; } 2>/dev/null
ipoib_up() { local n; mark "IPoIB up on $*"; for n; do ip -n "h$n" link set "ib$n" up; done; }
connected_mode() { local n; for n; do on "$n" sh -c "echo connected >/sys/class/net/ib$n/mode"; done; }

# pings FROM TO COUNT [OPTION...], one a second; TO is a host number or an address.
pings() {
	local from=$1 to=$2 count=$3
	shift 3
	case $to in ?) to=192.0.2.$to ;; esac
	on "$from" /usr/bin/ping -nO -W 1 -c "$count" "$@" "$to" 2>&1 | stamp "host$from ping $to: "
} 3>&-

serve() { on "$1" cmraw server "192.0.2.$1" 7471 >>/tmp/said 2>&1 3>&- & }
# connect FROM TO [SECONDS_BETWEEN_ROUTE_AND_CONNECT [SECONDS_CONNECTED]]
connect() { on "$1" cmraw client "192.0.2.$2" 7471 "${3:-0}" "${4:-1}" >>/tmp/said 2>&1 3>&-; }

finish() {
	local n
	for n in 1 2 3 4; do
		echo "host$n: LID $(($(cat "/sys/class/infiniband/host$n/ports/1/lid")))," \
			"$(cat "/sys/class/infiniband/host$n/ports/1/state")," \
			"$(ip -n "h$n" -br link show type ipoib | awk '{printf "%s %s ", $1, $2}')"
	done | stamp 'at the end: '
	mark end
	switch quit
	wait "$switch_pid"
	stop_tap
	{ dmesg | sed -n '/softib/,$p'; cat /tmp/said; } | sed 's/^\[ */[/' | sort -s -k1.2,1n >"/tmp/out/$name.log"
}
