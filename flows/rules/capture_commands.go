package rules

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
)

// transportOf returns what most likely carried the capture's packets.
func transportOf(g *check.Group) decode.Transport {
	if transports := g.Capture.Summary().Transports; len(transports) > 0 {
		return transports[0]
	}
	return decode.NoTransport
}

const (
	tcpdumpCommand = "`tcpdump -i INTERFACE -s 400 -B 65536 -w out.pcap 'udp port 4791 or ether proto 0x8915 or arp or icmp6 or (vlan and (udp port 4791 or ether proto 0x8915 or arp or icmp6))'`"
	ibdumpCommand  = "`ibdump -d DEVICE -i PORT -w out.pcap`"
	liveCommand    = "`madcap live -i DEVICE -w out.pcapng`"
)

// betterCapture gives the command that captures both directions once, with whole MADs.
func betterCapture(g *check.Group) string {
	switch transportOf(g) {
	case decode.InfiniBand:
		return "Capture with " + ibdumpCommand + "."
	case decode.NoTransport:
		return "On InfiniBand capture with " + ibdumpCommand + ". On RoCE use " + liveCommand + ", or " + tcpdumpCommand + "."
	}
	return "Capture with " + liveCommand + ", or " + tcpdumpCommand + "."
}
