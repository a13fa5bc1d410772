package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// Operation returns a table of a fabric in operation. Lists of members are cut to most names.
func (s Subnet) Operation(part Part, most int, clock text.Clock) *flow.Table {
	t := new(flow.Table)
	add := func(cells ...string) { t.Rows = append(t.Rows, cells) }
	switch part {
	case Counters:
		t.Columns = []string{"PORT", "CABLED TO", "COUNTER", "FIRST", "LAST", "RATE", "VERDICT"}
		for _, c := range s.Counters {
			for _, h := range c.Counters {
				add(c.Socket.String(), SocketName(c.Peer), h.Counter.String(), fmt.Sprint(h.First), fmt.Sprint(h.Last), counterRate(h), CounterVerdict(&c, h))
			}
		}
	case Partitions:
		t.Columns = []string{"P_KEY", "FULL MEMBERS", "LIMITED MEMBERS"}
		for _, p := range s.Partitions {
			add(p.PKey.String(), Members(p.Full, most), Members(p.Limited, most))
		}
	case Groups:
		t.Columns = []string{"MGID", "MLID", "P_KEY", "MTU", "RATE", "MEMBERS"}
		for _, g := range s.Groups {
			add(g.MGID.String(), fmt.Sprintf("%#x", uint16(g.MLID)), g.PKey.Partition().String(), g.MTU.String(), g.Rate.String(), cmp.Or(Members(g.Members, most), "none seen"))
		}
	case Sweeps:
		t.Columns = []string{clock.Heading("START"), "FRAMES", "TOOK", "KIND", "REQUESTS", "SET OFF BY", "WAITED FOR"}
		for _, w := range s.Sweeps {
			add(clock.Cell(w.First.At), FrameSpan(w.First.Frame, w.Last.Frame), text.Duration(w.Duration()), string(w.Kind), fmt.Sprint(w.Requests), SweepTrigger(&w), SweepWaits(&w))
		}
	case Requesters:
		t.Columns = []string{"REQUESTER", "LID", "REQUESTS", "RETRIES", "BYTES", "MEAN WAIT", "SLOWEST"}
		for _, r := range s.Requesters {
			mean, slowest := "", ""
			if r.Answered > 0 {
				mean, slowest = text.Duration(r.Latency()), text.Duration(r.Slowest)
			}
			add(r.Label(), fmt.Sprint(r.LID), fmt.Sprint(r.Requests), fmt.Sprint(r.Retries), fmt.Sprint(r.Bytes), mean, slowest)
		}
	}
	return t
}

// SocketName names a socket, or gives "" if it is not known.
func SocketName(s flow.Socket) string {
	if !s.Known() {
		return ""
	}
	return s.String()
}

func counterRate(h flow.CounterHistory) string {
	if h.Rise == 0 {
		return ""
	}
	return text.ShortRate(h.Rate())
}

// CounterVerdict says in a word or two what a counter's course means.
func CounterVerdict(c *flow.PortCounters, h flow.CounterHistory) string {
	switch {
	case h.Faulty():
		return "bad link"
	case h.Saturated:
		return "saturated"
	case h.Rise > h.Relinked && h.Counter == flow.XmitWait:
		return "waits"
	case h.Rise > h.Relinked:
		return "rises"
	case h.Rise > 0:
		return "link was down"
	case c.Readings == 1:
		return "read once"
	case h.Last < h.First:
		return "cleared"
	}
	return "old"
}

// Members lists the first names in order, and counts the rest.
func Members(members []flow.Endpoint, most int) string {
	var names []string
	for _, m := range members {
		names = append(names, m.Label())
	}
	slices.Sort(names)
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// SweepTrigger says what set a sweep off, or gives "".
func SweepTrigger(s *flow.Sweep) string {
	if s.Trigger == flow.ByTrap {
		return fmt.Sprintf("trap %d from %s, #%d", uint16(s.Trap.Number), s.Trap.From.Label(), s.Trap.Frame)
	}
	return string(s.Trigger)
}

// SweepWaits says whom a sweep waited for longest.
func SweepWaits(s *flow.Sweep) string {
	const most = 3
	var waits []string
	for _, w := range s.Waits[:min(len(s.Waits), most)] {
		waits = append(waits, w.Node.Label()+" "+text.Duration(w.For))
	}
	if len(s.Waits) > most {
		waits = append(waits, fmt.Sprint(len(s.Waits)-most, " more"))
	}
	return strings.Join(waits, ", ")
}

// Absence says how a port has left the subnet and when it was last seen, or gives "".
func Absence(p *flow.Port, clock text.Clock) string {
	if p.Absence == "" || !p.LastSeen.Seen() {
		return string(p.Absence)
	}
	return fmt.Sprintf("%s, last seen at %s (#%d)", p.Absence, clock.Words(p.LastSeen.At), p.LastSeen.Frame)
}

// LinkTrouble says what is or was wrong with a link, or gives "".
func (s Subnet) LinkTrouble(l flow.Link) string {
	var troubles []string
	if l.Faulty {
		troubles = append(troubles, "errors rise")
	}
	if l.Degraded {
		troubles = append(troubles, "slow")
	}
	switch {
	case l.Downs > 1:
		troubles = append(troubles, fmt.Sprintf("went down %d times", l.Downs))
	case l.Downs == 1 && l.State != decode.PortDown:
		troubles = append(troubles, "was down")
	}
	if s.IsCutOff(l) {
		troubles = append(troubles, "cut off")
	}
	return strings.Join(troubles, ", ")
}

// IsCutOff reports whether a link lies behind a switch that is gone, so that its state is an old one.
func (s Subnet) IsCutOff(l flow.Link) bool {
	absent := func(end flow.LinkEnd) bool { return s.Known[end.GUID] != nil && s.Known[end.GUID].Absence != "" }
	return l.State != decode.PortDown && absent(l.A) && absent(l.B)
}

// RouteEnding says in a sentence what became of a route.
func RouteEnding(r *flow.Route) string {
	if len(r.Hops) == 0 {
		if r.Outcome == flow.Delivered {
			return "It crosses no switch."
		}
		return fmt.Sprintf("The capture does not show which switch %s is cabled to. A sweep or ibnetdiscover does.", r.From.Label())
	}
	last := r.Hops[len(r.Hops)-1]
	name, exit := last.Switch.Label(), flow.Socket{Endpoint: last.Switch, Number: last.Out}
	switch {
	case r.Outcome == flow.Delivered:
		return fmt.Sprintf("It arrives at %v.", r.End)
	case r.Outcome == flow.Loop:
		return fmt.Sprintf("%s sends it back to %s, so it goes round until it is dropped.", name, r.End.Label())
	case r.Outcome == flow.WrongPort:
		return fmt.Sprintf("It arrives at %v, which does not have LID %d.", r.End, r.To.LID)
	case r.Outcome == flow.DeadEnd && last.Out == decode.NoRoute:
		return fmt.Sprintf("%s has no route to LID %d.", name, r.To.LID)
	case r.Outcome == flow.DeadEnd:
		return fmt.Sprintf("The link at %v is down.", exit)
	case !last.Entry.Seen():
		return fmt.Sprintf("The capture lacks the entry of %s for LID %d. A subnet manager writes all tables when it starts, and dump_fts reads them.", name, r.To.LID)
	}
	return fmt.Sprintf("The capture does not show who is behind %v.", exit)
}
