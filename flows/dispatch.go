package flows

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/cm"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/ingest"
	_ "github.com/madcap/madcap/flows/rules" // sets verdict.NewJudge
	"github.com/madcap/madcap/pcaps"
)

var hostLimit = fact.Limit{Size: hosts.Max, Of: "RoCE addresses and directed routes", Cost: "packets of further ones were counted, but not analyzed"}

// maxQueuedEvents bounds the events that wait for the rules while the clock stands still.
const maxQueuedEvents = 1024

// add takes a decoded frame. raw is needed only for OnFrame.
func (a *Analyzer) add(r *fact.Reading, raw *pcaps.Frame) {
	p := &a.packet
	if p.Frame++; r.Number != 0 {
		p.Frame = r.Number
	}
	p.Reading, p.At, p.Stale, p.Request, p.Flows = r, a.timeline.Step(r.Time), nil, fact.Request{}, p.Flows[:0]
	a.advance(p.At)
	a.ingest.Count(p)
	if r.Drops > 0 {
		a.AddDropped(r.Drops)
	}
	identified, verdict := p.Content >= decode.ContentData && a.identify(p), ingest.Sound
	if identified {
		if verdict = a.ingest.Examine(p); verdict == ingest.Sound {
			a.dispatch(p)
		}
	}
	if p.Traced {
		a.trace(raw, p, identified, verdict == ingest.Copy)
	}
	if p.At-a.published >= publishEvery {
		a.publish(false)
	} else if a.out.Queued() > maxQueuedEvents {
		a.out.Drain(a.judge.Event)
	}
}

func (a *Analyzer) identify(p *fact.Packet) bool {
	src, dst, ok := a.hosts.Identify(&p.Packet, &p.Route)
	if !ok {
		a.out.Shed(hostLimit, p.Mark)
		return false
	}
	p.Src, p.Dst = fact.Party{Host: src}, fact.Party{Host: dst}
	if p.Transport == decode.InfiniBand {
		a.subnet.Resolve(p)
	}
	return true
}

// dispatch hands a packet that can be believed to its trackers.
func (a *Analyzer) dispatch(p *fact.Packet) {
	native := p.Transport == decode.InfiniBand
	if native && p.Dst.Host < hosts.LocalOrigin {
		a.subnet.Packet(p)
	}
	switch {
	case p.Content == decode.ContentData:
		if !p.BTH.Opcode.IsRC() {
			return
		}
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
}

func (a *Analyzer) trace(raw *pcaps.Frame, p *fact.Packet, identified, isCopy bool) {
	a.step = flow.Step{Mark: p.Mark, Raw: raw, Packet: &p.Packet, Copy: isCopy, Flows: p.Flows}
	if identified {
		a.subnet.Name(p.Src, &a.step.Src)
		a.subnet.Name(p.Dst, &a.step.Dst)
	}
	a.options.OnFrame(&a.step)
}
