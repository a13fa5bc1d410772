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
	tcpdumpCommand = "`tcpdump -i INTERFACE -s 1024 -B 65536 -w out.pcap '" + tcpdumpFilter + " or (vlan and (" + tcpdumpFilter + "))'`"
	tcpdumpFilter  = "udp port 4791 or ether proto 0x8915 or arp or icmp6"
	ibdumpCommand  = "`ibdump -d DEVICE -i PORT -w out.pcap`"
	liveCommand    = "`sudo madcap live -i DEVICE -w out.pcapng`"
)

// betterCapture gives the command that captures both directions once, with whole MADs.
func betterCapture(g *check.Group) string {
	const anyAdapter = "Capture with " + liveCommand + ", which takes the MADs of any adapter."
	switch transportOf(g) {
	case decode.InfiniBand:
		return anyAdapter + " For data packets too, use " + ibdumpCommand + " on an NVIDIA adapter."
	case decode.NoTransport:
		return anyAdapter + " `madcap devices` lists them. tcpdump serves only on soft-RoCE or a mirror port, and ibdump only on NVIDIA adapters."
	}
	return anyAdapter + " On soft-RoCE or a mirror port, " + tcpdumpCommand + " does too."
}
