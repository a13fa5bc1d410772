package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

var (
	connections = []flow.Kind{flow.CM, flow.SIDR}
	exchanges   = []flow.Kind{flow.MAD}
	requests    = []flow.Kind{flow.CM, flow.SIDR, flow.MAD}
)

// sentences joins the parts that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// when formats the text if the condition holds.
func when(condition bool, format string, args ...any) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func cite(m pcaps.Mark) string { return text.Frames(m.Frame) }

func citeAll(frames ...pcaps.FrameNumber) string {
	return text.Frames(sortedFrames(slices.Clone(frames))...)
}

func seconds(m pcaps.Mark) string { return text.Moment(m.At) }

func elapsed(from, to pcaps.Mark) string { return text.Duration(max(0, to.At-from.At)) }

// sends cites every send of a repeated message.
func sends(r flow.Retries) []pcaps.FrameNumber {
	return append([]pcaps.FrameNumber{r.First.Frame}, r.Frames...)
}

// tries says how a message was repeated, as in "16 times, 6.400 s apart (#1-16)".
func tries(r flow.Retries) string {
	if r.Count == 0 {
		return "once (" + cite(r.First) + ")"
	}
	if r.Count == 0 {
		return "once (" + cite(r.First) + ")"
	}
	return fmt.Sprintf("%d times%s (%s)", r.Count+1,
		when(r.First.Seen(), ", %s apart", text.Duration((r.Last.At-r.First.At)/time.Duration(max(1, r.Count)))), citeAll(sends(r)...))
}

// others counts the hits besides the one that is described.
func others(g *check.Group, noun string) string {
	return when(g.Hits > 1, "The same happened to %s, the last at %s.", text.Count(g.Hits-1, "more "+noun), cite(g.Last.At))
}

// inline names an endpoint within a sentence, as in "host07 (LID 14)".
func inline(e flow.Endpoint) string {
	if name, ok := strings.CutSuffix(e.String(), ", "+e.Address()); ok {
		return name + " (" + e.Address() + ")"
	}
	if e.LID == decode.PermissiveLID && e.Route == "" {
		return e.Label()
	}
	return e.Address()
}

func who(c *check.Case, side flow.Side) string {
	if gid := routedName(facts(c)); gid != "" && side == flow.Responder {
		return fmt.Sprintf("%s (through LID %d)", gid, c.Dst.LID)
	}
	return inline(c.End(side))
}

// ends gives "requester -> responder".
func ends(c *check.Case) string {
	if c.Dst.Route != "" {
		return who(c, flow.Responder)
	}
	return who(c, flow.Requester) + " -> " + who(c, flow.Responder)
}

// dialled gives "requester -> responder port 4420 (NVMe-oF)".
func dialled(c *check.Case) string {
	if c.Connection.Request.ServiceID == 0 {
		return ends(c)
	}
	return ends(c) + " " + ulp.Service(ulp.RequestOf(c.Connection))
}

// dialledByAll is dialled for a finding that may have several requesters.
func dialledByAll(g *check.Group) string {
	c := firstCase(g)
	for _, h := range g.Examples {
		if h.Case.Connection.REQ.Seen() {
			c = h.Case
			break
		}
	}
	requester := who(c, flow.Requester)
	if g.Senders > 1 {
		return fmt.Sprintf("%d clients", g.Senders) + strings.TrimPrefix(dialled(c), requester)
	}
	return dialled(c)
}

// perService makes one problem of what happens to all the clients of a service.
func perService(c *check.Case, variant string) subject {
	return subject{to: facts(c).Parties[flow.Responder].Identity(), number: uint64(c.Connection.Request.ServiceID), text: variant}
}

// routedName returns the GID of a peer in another subnet, or "".
func routedName(f *fact.Flow) string { return when(f.Routed != decode.GID{}, "%v", f.Routed) }

func cmMessage(message decode.Attribute) string { return message.Name(decode.ClassCM) }

func portName(p *flow.Port) string {
	switch {
	case p == nil:
		return "an unknown port"
	case p.Name != "":
		return p.Name
	case len(p.IPs) > 0:
		return p.IPs[0].String()
	}
	return "GUID " + p.GUID.String()
}

// portAndGUID names a port so that it can be looked up.
func portAndGUID(p *flow.Port) string {
	return portName(p) + when(p != nil && (p.Name != "" || len(p.IPs) > 0), " (GUID %v)", guidOf(p))
}

// identification returns the frames that tie a party's addresses to one port.
func identification(p fact.Party) []pcaps.FrameNumber {
	if p.Port == nil || len(p.Port.History) == 0 {
		return nil
	}
	return bindingFrames(p.Port.History[len(p.Port.History)-1])
}

func guidOf(p *flow.Port) decode.GUID {
	if p == nil {
		return 0
	}
	return p.GUID
}

func bindingFrames(bindings ...flow.Binding) (frames []pcaps.FrameNumber) {
	for _, b := range bindings {
		frames = append(frames, b.Frame, b.Assigned, b.Identified)
	}
	return frames
}

// findLoss says how to find where packets between a flow's ends are lost.
func findLoss(transport decode.Transport) string {
	counters := "the drop counters (`ethtool -S`) and any firewall rule on UDP port 4791"
	if transport == decode.InfiniBand {
		counters = "the error counters along the path (`ibtracert`, `ibqueryerrors`)"
	}
	return "Check " + counters + ". Capture at both ends and run `madcap compare` to see which direction loses packets."
}

// andOthers gives " and 3 others", or nothing.
func andOthers(n int) string { return when(n > 0, " and %s", text.Count(n, "other")) }
