package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

var pathCauses = []*check.Cause{
	newCause(50, func(v victim) check.Verdict {
		return openIf(v.exchange() != nil && lacksPath(v.Case) && deniedTest(v).Standing == check.Impossible)
	}, func(victim) (string, string) {
		return "the two share no partition, or both are limited members of it", "Compare `smpquery pkeys LID` of both ports with partitions.conf."
	}, check.Refusal),
	newCause(55, otherEndGone(true), describeGoneEnd, check.Refusal),
	newCause(40, otherEndGone(false), describeGoneEnd, check.Refusal),
}

// otherEndGone is the likelier cause if no partition but the default one was asked for, as every port is in that.
func otherEndGone(inDefault bool) func(victim) check.Verdict {
	const defaultPartition = 0x7fff
	return func(v victim) check.Verdict {
		if v.exchange() == nil || !lacksPath(v.Case) {
			return impossible
		}
		key := v.flow.Path.PKey
		return openIf(inDefault == (key == 0 || key.IsFull() && key.Partition() == defaultPartition))
	}
}

func describeGoneEnd(victim) (claim, next string) {
	return "the other port is down, or not in this subnet", "See whether `saquery NodeRecord` lists it."
}

// lacksPath reports a query for the path to one port that the SA has no record for.
func lacksPath(c *check.Case) bool {
	p := facts(c).Path
	return p != nil && c.Exchange.Status == decode.StatusSANoRecords && (p.DGID != decode.GID{} && !p.DGID.IsMulticast() || p.DLID.IsUnicast())
}

// pathEnds names the two ends that were asked about.
func pathEnds(c *check.Case, capture check.Capture) (from, to string) {
	name := func(gid decode.GID, lid decode.LID) string {
		if port := view(capture).Topology.Port(gid.GUID()); port != nil && gid.GUID() != 0 && (port.Name != "" || len(port.IPs) > 0) {
			return portName(port)
		}
		if gid != (decode.GID{}) {
			return gid.String()
		}
		return when(lid != 0, "%s", nameIn(capture, fact.Party{Host: hosts.ID(lid)}))
	}
	p := facts(c).Path
	return cmp.Or(name(p.SGID, p.SLID), who(c, flow.Requester)), name(p.DGID, p.DLID)
}

func missingPathWords(w *check.Text, g *check.Group) {
	c := firstCase(g)
	from, to := pathEnds(c, g.Capture)
	w.Title = fmt.Sprintf("The SA has no path from %s to %s", from, to)
	w.Seen = sentences(fmt.Sprintf("%s asked for that path%s, and the SA answered with status %v, no records (%s).", who(c, flow.Requester),
		when(facts(c).Path.PKey != 0, " with P_Key %v", facts(c).Path.PKey), c.Exchange.Status, cite(c.Exchange.Answer)),
		when(g.Hits > 1, "%d of its queries for a path failed so.", g.Hits))
	w.Table = g.Table(func(h *check.Hit) []string {
		from, to := pathEnds(h.Case, g.Capture)
		return []string{seconds(h.At), cite(h.At), from, to}
	}, "TIME", "FRAME", "FROM", "TO")
	w.Means, w.Next = suspicion(g.Suspects)
	w.Means += " RDMA-CM reports ROUTE_ERROR, and IPoIB drops its packets."
}
