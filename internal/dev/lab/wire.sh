# shellcheck shell=bash
# To be sourced after vm.sh: make the wire between the guests lose MADs.

# drop MATCH [N]: the wire loses the first N matching MADs (default: all).
drop() {
	echo "[wire] drop ${2:-all} of: $1"
	on b "nft 'add table bridge lab
		add chain bridge lab wire { type filter hook forward priority 0; }
		add rule bridge lab wire udp dport 4791 @th,64,8 0x64 $1 ${2:+numgen inc mod 1000000 < $2} counter drop'" || exit
}

# The matches count bits from the UDP header; the MAD starts at byte 28 (UDP 8, BTH 12, DETH 8).
cm() { # message
	local -A attribute=([REQ]=0x10 [REP]=0x13 [RTU]=0x14 [DREQ]=0x15 [DREP]=0x16)
	echo "@th,232,8 7 @th,352,16 ${attribute[$1]}"
}
rmpp() { # type, segment
	local -A type=([DATA]=1 [ACK]=2)
	echo "@th,232,8 0x30 @th,424,8 ${type[$1]} @th,448,32 $2"
}
