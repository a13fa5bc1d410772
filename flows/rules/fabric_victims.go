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
	"github.com/madcap/madcap/pcaps"
)

// trapped is the symptom of a trap that complains of errors or a key.
const trapped check.Symptom = "trap"

// lostOnTheWay lists the symptoms that a packet has which never arrives.
var lostOnTheWay = []check.Symptom{check.Silence, check.Delay, check.DataSilence}

// directedRoute returns the route of the victim's SMP, if that left from the capture point.
func (v victim) directedRoute() string {
	if v.flow == nil || v.from.Host != hosts.LocalOrigin {
		return ""
	}
	return v.flow.Dst.Route
}

// lidRouted returns the two LIDs of a victim on the subnet that is modelled.
func (v victim) lidRouted() (from, to decode.LID, ok bool) {
	from, to = v.from.Host.LID(), v.to.Host.LID()
	return from, to, from.IsUnicast() && to.IsUnicast()
}

// lastTry returns the end of the symptom.
func (v victim) lastTry() pcaps.Mark { return cmp.Or(v.Until, v.At) }

// firstTry returns the first packet that went unanswered.
func (v victim) firstTry() pcaps.Mark {
	if e := v.exchange(); e != nil && e.Request.Seen() {
		return e.Request
	}
	return v.At
}

// ownSockets returns the sockets of the hosts at the two ends of a victim that is routed by LID.
func (v victim) ownSockets() (sockets []fact.Socket) {
	if _, _, ok := v.lidRouted(); !ok {
		return nil
	}
	for _, p := range []*flow.Port{v.to.Port, v.from.Port} {
		if p != nil && !fact.IsSwitch(p) {
			sockets = append(sockets, v.Topology.Cable(p, 0).Near)
		}
	}
	return sockets
}

// crossed returns the sockets by which the victim's packets and their answers leave the switches, as far as they are known.
func (v victim) crossed() []fact.Socket {
	if route := v.directedRoute(); route != "" {
		return v.Topology.Walk(route)
	}
	from, to, ok := v.lidRouted()
	if !ok {
		return nil
	}
	_, there := v.Routes.Trace(from, to, v.firstTry().Frame)
	_, back := v.Routes.Trace(to, from, v.firstTry().Frame)
	return append(there, back...)
}

// trap returns the notice of a hit that has the symptom trapped, or nil.
func (v victim) trap() *flow.Notice {
	n, _ := v.Event.(*flow.Notice)
	return n
}

// refusedPath returns what the victim asked for, if the SA had no such path.
func refusedPath(v victim) fact.PathQuery {
	if v.exchange() == nil || !lacksPath(v.Case) {
		return fact.PathQuery{}
	}
	port := func(gid decode.GID, lid decode.LID) *flow.Port {
		if gid != (decode.GID{}) {
			return v.Topology.Port(gid.GUID())
		}
		return v.Holder(lid)
	}
	asked := v.flow.Path
	return fact.PathQuery{From: cmp.Or(port(asked.SGID, asked.SLID), v.from.Port), To: port(asked.DGID, asked.DLID), Key: asked.PKey.Partition()}
}

// sufferers says what a cause did to its victims, as in "3 requests to host08 (LID 13) got no answer (#940-942)."
func sufferers(g *check.Group) string {
	type kind struct{ noun, fate string }
	frames, counts, peers := map[kind][]pcaps.FrameNumber{}, map[kind]int{}, map[kind][]string{}
	var kinds []kind
	for _, h := range g.Victims.Examples {
		k, v := kind{"request", "got no answer"}, victimOf(h, g.Capture)
		switch h.Symptom {
		case trapped:
			k = kind{"trap", "reported it"}
		case check.Delay:
			k.fate = "needed a retry"
		case check.Refusal:
			k.fate = "for a path came to nothing"
		case check.DataSilence:
			k = kind{"queue pair", "stalled"}
		}
		if counts[k] == 0 {
			kinds = append(kinds, k)
		}
		counts[k]++
		frames[k] = append(append(frames[k], h.At.Frame), h.Frames...)
		if h.Symptom != trapped && h.Symptom != check.Refusal {
			if peer := v.end(v.to, v.Side.Other()).Label(); !slices.Contains(peers[k], peer) {
				peers[k] = append(peers[k], peer)
			}
		}
	}
	var parts []string
	for _, k := range kinds {
		parts = append(parts, fmt.Sprintf("%s%s %s (%s).", text.Count(counts[k], k.noun), when(peers[k] != nil, " to %s", someNames(peers[k])), k.fate, citeAll(frames[k]...)))
	}
	more := g.Victims.Hits - len(g.Victims.Examples)
	return sentences(append(parts, when(more > 0, "So did %d more.", more))...)
}

// partial reports whether a finding has more hits than its examples show.
func partial(g *check.Group) bool {
	return g.Hits > len(g.Examples) || g.Victims.Hits > len(g.Victims.Examples)
}

// namesAmong is someNames for names that were gathered from a finding's examples.
func namesAmong(g *check.Group, names []string) string {
	if !partial(g) || len(names) <= mostNames {
		return someNames(names)
	}
	return text.List(append(slices.Clone(names[:mostNames-1]), "others"))
}

const mostNames = 6

// someNames lists the first few names, and counts the rest.
func someNames(names []string) string {
	if len(names) > mostNames {
		names = append(slices.Clone(names[:mostNames-1]), fmt.Sprint(len(names)-mostNames+1, " more"))
	}
	return text.List(names)
}

func portNames(ports []*flow.Port) (names []string) {
	for _, p := range ports {
		names = append(names, portName(p))
	}
	slices.Sort(names)
	return names
}

// cableName gives the form "leaf2[4] - spine1[2]".
func cableName(near, far flow.Socket) string { return near.String() + when(far.Known(), " - %v", far) }

func cableOf(capture check.Capture, ends [2]fact.Socket) string {
	return cableName(view(capture).Topology.Named(ends[0]), view(capture).Topology.Named(ends[1]))
}

// portArguments gives the LID and the port number that the tools take for a link: those of a switch, if one is known.
func portArguments(capture check.Capture, ends [2]fact.Socket) string {
	for _, end := range ends {
		if fact.IsSwitch(end.Port) && end.Port.LID != 0 && end.Number != 0 {
			return fmt.Sprint(end.Port.LID, " ", end.Number)
		}
	}
	if s := view(capture).Topology.Named(ends[0]); s.LID.IsUnicast() && s.Number != 0 {
		return fmt.Sprint(s.LID, " ", s.Number)
	}
	return "LID PORT"
}

// boundedTable gives at most flow.MaxFrames rows.
func boundedTable(rows [][]string, columns ...string) *flow.Table {
	shown := min(len(rows), flow.MaxFrames)
	return &flow.Table{Columns: columns, Rows: rows[:shown], Omitted: len(rows) - shown}
}
