// Package filter narrows the packets, flows and findings of a capture to those that someone asked about.
package filter

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// Filter passes what matches one entry of each list that is not empty.
type Filter struct {
	Since, Until *Moment
	Hosts        []Host
	QPNs         []decode.QPN
	TIDs         []TID
	Classes      []Class
	Attributes   []Attribute
	Flows        []flow.ID

	// These narrow flows only.
	Kinds    []flow.Kind
	Outcomes []flow.Outcome
	Ports    []uint16
	Rules    []string

	known identities
	// connections holds those of the QPNs, and holders the open flows with a MAD that passes.
	connections, holders map[flow.ID]bool
}

// NarrowsPackets reports whether any packet can fail.
func (n *Filter) NarrowsPackets() bool {
	return n.Since != nil || n.Until != nil || n.NeedsFlows() || n.ReadsMADs()
}

// NeedsFlows reports whether a packet cannot be judged by its own bytes.
func (n *Filter) NeedsFlows() bool { return len(n.Hosts)+len(n.QPNs)+len(n.Flows) > 0 }

// ReadsMADs reports whether Flow depends on Note.
func (n *Filter) ReadsMADs() bool { return len(n.TIDs)+len(n.Classes)+len(n.Attributes) > 0 }

// Learn takes each flow of an earlier reading, which tells the other addresses of a host and the
// connections of a queue pair. [Filter.Resolve] follows it.
func (n *Filter) Learn(f *flow.Flow) {
	if len(n.Hosts) > 0 {
		n.known.learn(n.Hosts, f)
	}
	if n.hasQPN(f) {
		mark(&n.connections, f.ID)
	}
}

// Resolve finds the ports of the hosts, and returns the hosts that the capture does not show.
func (n *Filter) Resolve(subnet flow.Fabric) (missing []Host) {
	n.known.resolve(n.Hosts, subnet)
	return slices.DeleteFunc(slices.Clone(n.Hosts), func(h Host) bool { return h.found })
}

// Packet reports whether a frame passes.
func (n *Filter) Packet(step *flow.Step) bool {
	return n.during(step.Raw.Time, step.At, 0) && n.passesMAD(step.Packet) &&
		(len(n.Hosts) == 0 || n.isHost(&step.Src, step.Frame) || n.isHost(&step.Dst, step.Frame)) &&
		(len(n.QPNs) == 0 || n.usesQPN(step)) &&
		(len(n.Flows) == 0 || slices.ContainsFunc(step.Flows, func(m flow.Membership) bool { return slices.Contains(n.Flows, m.ID) }))
}

func (n *Filter) passesMAD(p *decode.Packet) bool {
	if p.Content != decode.ContentMAD {
		return !n.ReadsMADs()
	}
	return anyOrNone(n.TIDs, func(t TID) bool { return t.matches(p.MAD.TID) }) &&
		anyOrNone(n.Classes, func(c Class) bool { return slices.Contains(c, p.MAD.Class) }) &&
		anyOrNone(n.Attributes, func(a Attribute) bool { return a.matches(&p.MAD) })
}

func (n *Filter) usesQPN(step *flow.Step) bool {
	p := step.Packet
	return p.Content >= decode.ContentData &&
		(slices.Contains(n.QPNs, p.BTH.DestQP) || p.BTH.Opcode.IsUD() && slices.Contains(n.QPNs, p.DETH.SourceQP)) ||
		slices.ContainsFunc(step.Flows, func(m flow.Membership) bool { return n.connections[m.ID] })
}

// Note takes a frame, as a flow passes the tests of a MAD if one of its MADs does.
func (n *Filter) Note(step *flow.Step) {
	if n.passesMAD(step.Packet) {
		for _, m := range step.Flows {
			mark(&n.holders, m.ID)
		}
	}
}

// Flow reports whether a flow that is over passes. Any part of it may lie between Since and Until.
func (n *Filter) Flow(f *flow.Flow) bool {
	if n.ReadsMADs() && !n.holders[f.ID] {
		return false
	}
	delete(n.holders, f.ID)
	return n.during(f.Start, f.First.At, f.Duration()) &&
		anyOrNone(n.Kinds, func(k flow.Kind) bool { return k == f.ID.Kind }) &&
		anyOrNone(n.Outcomes, func(o flow.Outcome) bool { return o == f.Outcome }) &&
		anyOrNone(n.Ports, func(p uint16) bool { return p == f.Src.Port || p == f.Dst.Port }) &&
		anyOrNone(n.Rules, func(r string) bool { return slices.Contains(f.Rules, r) }) &&
		(len(n.Flows) == 0 || slices.Contains(n.Flows, f.ID)) &&
		(len(n.QPNs) == 0 || n.hasQPN(f)) &&
		(len(n.Hosts) == 0 || n.isHost(&f.Src, f.First.Frame) || n.isHost(&f.Dst, f.First.Frame) || f.Intended != nil && n.isHost(f.Intended, f.First.Frame))
}

func (n *Filter) hasQPN(f *flow.Flow) bool {
	return slices.ContainsFunc(n.QPNs, func(q decode.QPN) bool { return q != 0 && (q == f.Src.QPN || q == f.Dst.QPN) })
}

func anyOrNone[T any](wanted []T, matches func(T) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

func mark[K comparable](set *map[K]bool, key K) {
	if *set == nil {
		*set = map[K]bool{}
	}
	(*set)[key] = true
}
