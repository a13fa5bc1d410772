package flows

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/cm"
	"github.com/madcap/madcap/flows/internal/fabric"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/ingest"
	"github.com/madcap/madcap/flows/internal/rc"
	"github.com/madcap/madcap/pcaps"
)

// maxQueuedEvents bounds the events that wait for the rules while the clock stands still.
const maxQueuedEvents = 1024

// detach lets a reading outlive its frame. Of a data packet it keeps the most that a tracker states.
func detach(r *fact.Reading, sieve *rc.Sieve) {
	if r.Content != decode.ContentData {
		r.Detach(0)
		return
	}
	sieve.Check(r)
	keep := rc.DataBytes(&r.Packet)
	if r.Transport == decode.InfiniBand {
		keep = max(keep, fabric.DataBytes)
	}
	r.Detach(keep)
}

// add takes a decoded frame. raw is needed only for OnFrame.
func (a *Analyzer) add(r *fact.Reading, raw *pcaps.Frame) {
	p := &a.packet
	a.ingest.Stamp(p, r)
	a.advance(p.At)
	if r.Drops > 0 {
		a.AddDropped(r.Drops)
	}
	if r.Origin.Subnet == 0 || !a.handOver(p, raw) {
		a.follow(p, raw)
	}
	if p.At-a.published >= publishEvery && !mayPrecedeItsEvent(p) {
		a.publish(false)
	} else if a.out.Queued() > maxQueuedEvents {
		a.out.Drain(a.engine.Event)
	}
}

// follow takes a frame of the Analyzer's own subnet.
func (a *Analyzer) follow(p *fact.Packet, raw *pcaps.Frame) {
	if p.Origin.Synthetic && a.tap == nil {
		a.startTap()
	}
	identified := a.ingest.Identify(p)
	if identified && p.OnFabric() {
		if details := p.Origin.Details; details != nil {
			a.names.keep(p, details.Names)
		}
		a.subnet.Resolve(p)
	}
	if identified && a.ingest.Examine(p) == ingest.Sound && !a.options.FramesOnly {
		a.dispatch(p)
	}
	if p.Content == decode.ContentOther {
		a.neighbours.Other(p)
	}
	if p.Origin.Details != nil {
		a.notePort(p)
	}
	if p.Origin.Synthetic {
		a.addTapped(p)
	}
	if a.options.OnFrame != nil {
		a.trace(raw, p, identified)
	}
}

// dispatch hands a packet that can be believed to its trackers.
func (a *Analyzer) dispatch(p *fact.Packet) {
	native := p.OnFabric()
	if native && p.Dst.Host < hosts.LocalOrigin {
		a.subnet.Packet(p)
	}
	a.neighbours.Packet(p)
	switch {
	case p.Content == decode.ContentData:
		if to, repeat := a.data.Add(p); p.Traced && to.Connection != 0 {
			p.Flows = append(p.Flows, flow.Membership{ID: a.connections.ID(to.Connection), Forward: to.Side == flow.Responder, Repeat: repeat})
		}
	case cm.Handles(&p.MAD):
		a.connections.Add(p)
	case p.MAD.Class.IsSMP():
		if a.exchanges.Add(p, false); native {
			a.subnet.SMP(p)
		}
	case p.MAD.Class.UsesRMPP() && a.transfers.add(p):
	default:
		if a.exchanges.Add(p, false); native && p.MAD.Class == decode.ClassSA {
			a.subnet.SA(p)
		}
	}
	if native && p.Content == decode.ContentMAD {
		a.models.Add(p)
	}
}

func (a *Analyzer) trace(raw *pcaps.Frame, p *fact.Packet, identified bool) {
	if p.Content == decode.ContentData {
		p.Decode(raw) // the trackers had only its start
	}
	a.step = flow.Step{Mark: p.Mark, Raw: raw, Packet: &p.Packet, Copy: p.Original != 0, Original: p.Original, Flows: p.Flows}
	if identified {
		a.names.Name(p.Src, &a.step.Src)
		a.names.Name(p.Dst, &a.step.Dst)
	}
	a.options.OnFrame(&a.step)
}
