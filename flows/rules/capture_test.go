package rules_test

import (
	"testing"
	"time"
)

func TestTheCaptureItself(t *testing.T) {
	tell(t, roce, []story{
		{"nothing", func(net) {}, "capture-no-mads note 1", says("no frames", "tcpdump", "ibdump")},
		{"an unknown link type", func(n net) { n.Add(147, []byte{1}) }, "capture-no-mads note 1", says("1 unsupported link type")},
		{"copies", func(n net) { c := n.dial(); n.Copy(c.REQ()); n.Copy(c.REP()); n.Copy(c.RTU()) }, "capture-duplicates note 3", nil},
		{"the same PSN after 10 ms", func(n net) { req := n.dial().REQ(); n.Wait(11 * time.Millisecond); n.Copy(req) }, "cm-retransmit warning 1", nil},
		{"a new PSN at once", func(n net) { n.repeat(2, 0, n.dial().REQ) }, "cm-retransmit warning 1", nil},
		{"a drop counter", func(n net) { n.dial().Establish(); n.Frame(2).Dropped = 17 }, "capture-gap note 17", says("dropped 17 packets")},
		{"a late start", func(n net) {
			c := n.dial()
			n.Unseen(func() { c.REQ() })
			c.REP()
			c.RTU()
			c.Close(n.client)
		}, "", nil},
		{"one direction", func(n net) {
			c := n.dial()
			c.REQ()
			n.Unseen(func() { c.REP() })
			c.RTU()
		}, "capture-one-sided note 1", says("nothing from 192.0.2.2", "vlan")},
		{"a short snap length", func(n net) { n.dial().Establish().Close(n.client); n.Snap(100) }, "capture-truncated note 5", nil},
	})
	tell(t, infiniBand, []story{
		{"the ERF loss counter", func(n net) { n.Frame(n.counters().Do()).Data[13] = 3 }, "capture-gap note 3", says("--writer-thread")},
		{"an answer without its request", func(n net) { n.counters().Do(); n.counters().Answer() }, "capture-gap note 1", nil},
	})
}
