package rules

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// joinOf returns the join that the SA refused as invalid, and the port that it was for. Either may be nil.
func joinOf(v victim) (*fact.Join, *flow.Port) {
	e := v.exchange()
	if e == nil || v.flow.Join == nil || e.Method != decode.MethodSet || e.Status != decode.StatusSAInvalidRequest {
		return nil, nil
	}
	return v.flow.Join, v.Topology.Port(v.flow.Join.Asked.PortGID.GUID())
}

// refusedJoin returns the group and the port's link, if both are known and the link has not changed since.
func refusedJoin(v victim) (group flow.Group, link fact.Cable, known bool) {
	join, port := joinOf(v)
	if join == nil || port == nil || fact.IsSwitch(port) {
		return group, link, false
	}
	group, known = v.Groups.Group(join.Asked.MGID)
	link = v.Topology.Cable(port, 0)
	return group, link, known && link.Changed.Frame < v.At.Frame
}

// slowLinkOf returns what was wrong with the rate of the link of a refused join at that time, or nil.
func slowLinkOf(v victim) *fact.SlowLink {
	if _, port := joinOf(v); port != nil {
		return v.Rates.Slow(v.Topology.Cable(port, 0).Near, v.At.Frame)
	}
	return nil
}

func slowForGroupTest(v victim) check.Verdict {
	group, link, known := refusedJoin(v)
	slow := slowLinkOf(v)
	if slow != nil && slow.Seen.Frame < v.At.Frame {
		link.Rate, link.Reported, known = slow.Rate, slow.Seen, true
	}
	if !known || link.Rate.Gbps() == 0 || group.Rate.Gbps() == 0 {
		return impossible
	}
	why := fmt.Sprintf("it runs at %v, %v Gb/s, and the group needs %v", link.Rate, link.Rate.Gbps(), group.Rate)
	switch {
	case link.Rate.Gbps() >= group.Rate.Gbps():
		return ruledOut(why, link.Reported, group.Seen)
	case slow != nil && !slow.ByDesign:
		return proven(slow, why, link.Reported, group.Seen)
	}
	return proven(nil, why, link.Reported, group.Seen)
}

func slowForGroupWords(v victim) (claim, next string) {
	return "the link of " + v.sender() + " is too slow for the group", "Mend the link, or lower the group's rate in partitions.conf (rate=). OpenSM logs ERR 1B12."
}

func smallForGroupTest(v victim) check.Verdict {
	group, link, known := refusedJoin(v)
	if !known || link.MTU.Bytes() == 0 || group.MTU.Bytes() == 0 {
		return impossible
	}
	why := fmt.Sprintf("it takes %v bytes, and the group has %v", link.MTU, group.MTU)
	if link.MTU >= group.MTU {
		return ruledOut(why, link.Seen, group.Seen)
	}
	return proven(nil, why, link.Seen, group.Seen)
}

func smallForGroupWords(v victim) (claim, next string) {
	return "the MTU of " + v.sender() + " is too small for the group", "Lower the group's MTU in partitions.conf (mtu=). OpenSM logs ERR 1B12."
}
