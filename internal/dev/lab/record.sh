#!/bin/bash
# record.sh [SCENARIO...]: boot the guests and record (default: everything).
# Captures go to $CAPS, and what the programs printed to $CAPS/logs.
# shellcheck source-path=SCRIPTDIR disable=SC2016 # single quotes hold text for the guest's shell
set -u
# shellcheck source=vm.sh
. "$(dirname "$0")/vm.sh"
# shellcheck source=wire.sh
. "$LAB/wire.sh"
CAPS=${CAPS:-$BUILD/captures}

run() { echo "[$1] ${*:2}"; on "$@"; echo "(exit $?)"; }

# serve NODE COMMAND: start it in the background; finish collects its output.
serve() {
	on "$1" "echo '[$1, background] ${*:2}' >>/tmp/served
		${*:2} >>/tmp/served 2>&1 & served=\"\$served \$!\"; sleep 1"
}

# tap NODE SUFFIX [TCPDUMP_ARGS]: capture to SCENARIO + SUFFIX + .pcap.
tap() {
	local file=$name$2.pcap args=${3:-'-i $IF udp port 4791'}
	on "$1" "tcpdump -Z root -B 16384 -s 2048 --immediate-mode -w /tmp/$file $args 2>/tmp/$file.err &
		taps=\"\$taps \$!\"
		while kill -0 \$! && ! grep -qs listening /tmp/$file.err; do sleep 0.1; done"
}
tap_both() { tap a ""; tap b .at-b; }

finish() {
	local n
	sleep 1
	for n in a b; do
		on $n 'for p in $taps $served; do kill $p; wait $p; done 2>/dev/null
			taps= served=
			cat /tmp/served 2>/dev/null
			for f in /tmp/*.err; do [ -f $f ] && echo "${f##*/}:" $(tail -n 3 $f); done
			nft list ruleset | grep -o "counter packets [0-9]*" | sed "s/counter/wire dropped/"
			nft flush ruleset
			mv /tmp/*.pcap /share/ 2>/dev/null
			rm -f /tmp/served /tmp/*.err'
	done
	mv "$SHARE"/*.pcap "$CAPS/" 2>/dev/null
}

# shellcheck source=scenarios.sh
. "$LAB/scenarios.sh"

mapfile -t all < <(compgen -A function -X '!*-*')
[ $# -gt 0 ] || set -- "${all[@]}"
for name; do
	[[ " ${all[*]} " = *" $name "* ]] || { echo "$name is no scenario; see scenarios.sh" >&2; exit 2; }
done
mkdir -p "$CAPS/logs"
trap halt EXIT
boot || { echo "the guests did not boot; see $BUILD/*.console" >&2; exit 1; }
echo "booted in $SECONDS s"
for name; do
	start=$SECONDS
	{ "$name"; finish; } >"$CAPS/logs/$name.log"
	echo "$name: $((SECONDS - start)) s"
done
