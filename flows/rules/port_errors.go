package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/internal/text"
)

var portErrors = &check.Rule{
	Name:     "port-errors",
	Severity: flow.Warning,
	Summary:  "A port's error counters rise.",
	Explanation: "It takes two readings, by a performance manager, ibqueryerrors or perfquery. Errors at both ends of a cable are one finding. " +
		"Old counts, cleared counters, what one reboot leaves, a few symbol errors and the sum over a switch's ports are no fault. It is a " +
		"note if a counter is saturated, or if only counters rise that point to another place.",
	Advice:   "Reseat the cable at both ends and clear the counters. If they rise again, replace it.",
	Events:   []check.Handler{check.On(countersRoseEvent), check.On(counterStuckEvent)},
	Causes:   []*check.Cause{newCause(82, badCableTest, badCableWords, append(lostOnTheWay, trapped)...)},
	Sweeps:   true,
	Describe: portErrorsWords,
}

// The subjects that many ports share.
const (
	stuckCounters = "saturated"
	droppedThere  = "dropped"
)

// wornCable is the subject of a link's errors: the lower of its two ends.
type wornCable struct {
	guid   decode.GUID
	lid    decode.LID
	number uint8
}

func wornCableOf(c *flow.PortCounters) wornCable {
	end := c.Socket
	if end.GUID == 0 {
		return wornCable{lid: end.LID, number: end.Number}
	}
	if c.Peer.GUID != 0 && cmp.Or(cmp.Compare(c.Peer.GUID, end.GUID), cmp.Compare(c.Peer.Number, end.Number)) < 0 {
		end = c.Peer
	}
	return wornCable{guid: end.GUID, number: end.Number}
}

func countersRoseEvent(r *flow.CountersRose) *check.Hit {
	h := &check.Hit{Subject: wornCableOf(&r.Port), At: r.Mark, Evidence: framesOf(r.Since)}
	switch {
	case anyRose(r, flow.SymbolErrors, flow.LinkDowned) && r.Port.Faulty():
	case r.Relinked:
		return nil
	case r.By[flow.XmitDiscards] > 0:
	case anyRose(r, flow.RcvRemotePhysicalErrors, flow.QP1Dropped):
		h.Subject, h.Severity = droppedThere, flow.Note
	default:
		return nil
	}
	return h
}

func anyRose(r *flow.CountersRose, from, to flow.Counter) bool {
	return slices.Max(r.By[from:to+1]) > 0
}

func counterStuckEvent(s *fact.CounterStuck) *check.Hit {
	return &check.Hit{Subject: stuckCounters, At: s.Mark, Severity: flow.Note, Order: uint64(s.Counter)}
}

// badCable returns the counters of a link that the victim crossed, if they rose around that time.
func badCable(v victim) *flow.PortCounters {
	var sockets []fact.Socket
	if n := v.trap(); n == nil {
		sockets = append(v.ownSockets(), v.crossed()...)
	} else if n.Trap >= decode.TrapLinkIntegrity && n.Trap <= decode.TrapFlowControl && v.Holder(n.LID) != nil {
		sockets = append(sockets, fact.Socket{Party: fact.Party{Host: hosts.ID(n.LID), Port: v.Holder(n.LID)}, Number: n.Port})
	}
	during := func(h flow.CounterHistory) bool {
		return h.Faulty() && (v.trap() != nil || h.From.Frame < v.lastTry().Frame && v.firstTry().At < h.To.At+check.SeriesGap)
	}
	for _, s := range sockets {
		for _, end := range []fact.Socket{s, v.Topology.Cable(s.Port, s.Number).Far} {
			if c := v.Counters.At(v.Topology.Named(end)); c != nil && slices.ContainsFunc(c.Counters, during) {
				return c
			}
		}
	}
	return nil
}

func badCableTest(v victim) check.Verdict {
	c := badCable(v)
	switch {
	case c == nil:
		return impossible
	case v.Symptom == check.Delay || v.Symptom == trapped:
		return proven(wornCableOf(c), "its error counters rise")
	}
	return undecided // errors cost some packets, but seldom every try
}

func badCableWords(v victim) (claim, next string) {
	c := badCable(v)
	return "the cable " + cableName(c.Socket, c.Peer) + ", whose errors rise, loses the packets", "Mend that cable first."
}

func portErrorsWords(g *check.Group) check.Text {
	switch g.Subject {
	case stuckCounters:
		return stuckCountersWords(g)
	case droppedThere:
		return droppedThereWords(g)
	}
	var first *flow.PortCounters
	if g.Hits > 0 {
		first = &g.Last.Event.(*flow.CountersRose).Port
	} else {
		first = badCable(victimOf(g.Victims.Last, g.Capture))
	}
	if first == nil {
		return check.Text{Title: "Errors rose on a cable", Seen: sufferers(g), Means: "The cable was bad.", Next: "Check it with `ibqueryerrors`."}
	}
	var ends []*flow.PortCounters
	for _, end := range []flow.Socket{first.Socket, first.Peer} {
		if c := view(g.Capture).Counters.At(end); c != nil && slices.ContainsFunc(c.Counters, isRisingError) {
			ends = append(ends, c)
		}
	}
	if ends == nil {
		ends = append(ends, first)
	}
	return wornCableWords(g, ends)
}

func isRisingError(h flow.CounterHistory) bool { return h.Rise > 0 && h.Counter != flow.XmitWait }

func wornCableWords(g *check.Group, ends []*flow.PortCounters) check.Text {
	var rows [][]string
	var worst flow.CounterHistory
	var stuck []string
	at := ends[0]
	for _, c := range ends {
		for _, h := range c.Counters {
			if !isRisingError(h) {
				continue
			}
			rows = append(rows, counterRow(c, h))
			if h.Faulty() && !worst.Faulty() || h.Faulty() == worst.Faulty() && h.Rise > worst.Rise {
				worst, at = h, c
			}
			if h.Saturated {
				stuck = append(stuck, fmt.Sprintf("%v of %v is saturated at %d, and can show no further rise.", h.Counter, c.Socket, h.Last))
			}
		}
	}
	cable, arguments := cableName(at.Socket, at.Peer), fmt.Sprint(at.Socket.LID, " ", at.Socket.Number)
	w := check.Text{
		Title: fmt.Sprintf("Errors rise on the cable %s, %s", cable, text.Rate(worst.Rate())),
		Seen: sentences(fmt.Sprintf("%v of %v rose by %d in %s (%s to %s).", worst.Counter, at.Socket, worst.Rise, elapsed(worst.From, worst.To), cite(worst.From), cite(worst.To)),
			sentences(stuck...), sufferers(g)),
		Table:   boundedTable(rows, counterColumns...),
		Means:   "The link damages packets, which are lost and must be sent again: likely a bad or loose cable or transceiver, else one of the two ports.",
		Unknown: when(!at.Peer.Known(), "What is at the other end: no sweep in the capture shows it. `iblinkinfo` does."),
		Next:    fmt.Sprintf("Reseat the cable %s and clear the counters (`perfquery -R %s`). If they rise again, replace it.", cable, arguments),
	}
	if !worst.Faulty() {
		w.Title = fmt.Sprintf("%v drops packets on their way out%s", at.Socket, when(at.Peer.Known(), " to %v", at.Peer))
		w.Means = "The packets waited too long for the far end, or are larger than its MTU. No counter shows damage on the cable."
		w.Next = fmt.Sprintf("`perfquery -D %s` tells the reasons apart. Then look for congestion beyond that port.", arguments)
	}
	return w
}

var counterColumns = []string{"PORT", "COUNTER", "FIRST", "LAST", "RATE"}

func counterRow(c *flow.PortCounters, h flow.CounterHistory) []string {
	return []string{c.Socket.String(), h.Counter.String(), fmt.Sprint(h.First), fmt.Sprint(h.Last), text.Rate(h.Rate())}
}

func stuckCountersWords(g *check.Group) check.Text {
	s := check.Events[fact.CounterStuck](g)[0]
	w := check.Text{
		Title: fmt.Sprintf("%v of %v is saturated, and can show nothing", s.Counter, s.Socket),
		Seen:  fmt.Sprintf("It reads %d, its largest value (%s).", s.Value, cite(s.Mark)),
		Table: g.Table(func(h *check.Hit) []string {
			s := h.Event.(*fact.CounterStuck)
			return []string{cite(h.At), s.Socket.String(), s.Counter.String(), fmt.Sprint(s.Value)}
		}, "FRAME", "PORT", "COUNTER", "VALUE"),
		Means:   "A counter stops at its largest value until it is cleared.",
		Unknown: "Whether those errors are old, or still come.",
		Next:    fmt.Sprintf("Clear it (`perfquery -R %d %d`), and read it again in a few minutes.", s.Socket.LID, s.Socket.Number),
	}
	if g.Hits > 1 {
		w.Title = fmt.Sprintf("%d error counters are saturated, and can show nothing", g.Hits)
		w.Seen = fmt.Sprintf("The first is %v of %v, which reads %d (%s).", s.Counter, s.Socket, s.Value, cite(s.Mark))
		w.Next = "Clear them (`ibqueryerrors -k`), and read them again in a few minutes."
	}
	return w
}

var dropReasons = map[flow.Counter]string{
	flow.RcvRemotePhysicalErrors: "packets that an earlier link had damaged",
	flow.RcvSwitchRelayErrors:    "packets that the switch had no route for, as with some multicast",
	flow.XmitConstraintErrors:    "packets of a partition that the port may not send",
	flow.RcvConstraintErrors:     "packets of a partition that the port may not take",
	flow.VL15Dropped:             "SMPs that came faster than they were taken",
	flow.QP1Dropped:              "MADs that came faster than they were taken",
}

func droppedThereWords(g *check.Group) check.Text {
	var rows [][]string
	var reasons, ports []string
	for _, c := range view(g.Capture).Counters.List() {
		for _, h := range c.Counters {
			if dropReasons[h.Counter] == "" || h.Rise == h.Relinked {
				continue
			}
			rows, ports = append(rows, counterRow(&c, h)), append(ports, c.Socket.String())
			if reason := fmt.Sprintf("%v counts %s.", h.Counter, dropReasons[h.Counter]); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return check.Text{
		Title: "Packets are dropped at " + someNames(slices.Compact(ports)),
		Seen:  fmt.Sprintf("Counters of dropped packets rose, first at %s.", cite(g.Examples[0].At)),
		Table: boundedTable(rows, counterColumns...),
		Means: sentences(append(reasons, "None of this points to the port's own cable.")...),
		Next:  "Look further only if traffic fails. `madcap fabric --only counters` lists every port.",
	}
}
