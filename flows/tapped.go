package flows

import (
	"slices"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// tapped is what only the kernel tap tells: who began each flow, and what became of its sends.
type tapped struct {
	flows map[flow.ID]*tappedFlow
	sends map[send]*tappedFlow
	// losses holds the latest loss of each port, until it is active again.
	losses map[string]*fact.PortLoss
	// assigned is the latest Set(PortInfo) that reached the kernel.
	assigned pcaps.Mark
}

// send is what an event of a send names.
type send struct {
	port  string
	class decode.Class
	tid   decode.TID
}

type tappedFlow struct {
	flow.Local
	id    flow.ID
	sends []send
	// latest is the latest MAD that this host sent in it.
	latest   fact.Send
	reported bool
}

// startTap has the trackers say which flows each frame belongs to, and the end of each.
func (a *Analyzer) startTap() {
	a.tap = &tapped{flows: map[flow.ID]*tappedFlow{}, sends: map[send]*tappedFlow{}, losses: map[string]*fact.PortLoss{}}
	a.packet.Traced = true
	tell := a.out.Ordinary
	a.out.Ordinary = func(f *fact.Flow) {
		if tell != nil {
			tell(f)
		}
		a.tap.forget(f.ID)
	}
}

// mayPrecedeItsEvent spots a send. The next frame may say that it never left, so the peer is not to be blamed yet.
func mayPrecedeItsEvent(p *fact.Packet) bool {
	return p.Origin.Synthetic && p.Origin.Direction == pcaps.Outbound
}

// addTapped takes a frame of the kernel tap, after the trackers.
func (a *Analyzer) addTapped(p *fact.Packet) {
	if e := p.Origin.Event(); e != nil {
		a.kernelEvent(p, e)
		return
	}
	if p.Content != decode.ContentMAD {
		return
	}
	if p.MAD.Class.IsSMP() && p.MAD.Method == decode.MethodSet && p.MAD.Attribute == decode.AttrPortInfo {
		a.tap.assigned = p.Mark
	}
	for _, m := range p.Flows {
		a.tap.place(p, m.ID)
	}
}

func (t *tapped) place(p *fact.Packet, id flow.ID) {
	f := t.flows[id]
	if f == nil {
		f = &tappedFlow{id: id, Local: flow.Local{Interface: p.Origin.Interface()}}
		t.flows[id] = f
		if d := p.Origin.Details; d != nil && id.Frame == p.Frame && p.Flows[0].Forward {
			f.Process, f.PID = d.Process, d.PID
		}
	}
	if p.Origin.Direction != pcaps.Outbound {
		return
	}
	const mostSends = 8 // a connection has a TID for its REQ, and for each DREQ and LAP
	if s := (send{p.Origin.Interface(), p.MAD.Class, p.MAD.TID}); len(f.sends) < mostSends && !slices.Contains(f.sends, s) {
		f.sends = append(f.sends, s)
		t.sends[s] = f
	}
	f.latest = fact.Send{Mark: p.Mark, From: p.Src, To: p.Dst, Class: p.MAD.Class, Method: p.MAD.Method, Attribute: p.MAD.Attribute}
	f.GaveUp = pcaps.Mark{}
}

func (a *Analyzer) kernelEvent(p *fact.Packet, e *pcaps.Event) {
	t, port := a.tap, p.Origin.Interface()
	switch e.Kind {
	case pcaps.PortDown, pcaps.DeviceFailed, pcaps.DeviceRemoved:
		t.losses[port] = &fact.PortLoss{Mark: p.Mark, Kind: e.Kind}
	case pcaps.PortActive:
		if loss := t.losses[port]; loss != nil && !loss.Back.Seen() {
			loss.Back = p.Mark
		}
	case pcaps.LIDChange:
		// Firmware may have taken the Set.
		if !t.assigned.Seen() || p.At-t.assigned.At > time.Second {
			a.subnet.Missed(p.Mark)
		}
	case pcaps.SendFailed, pcaps.SendStranded:
		if f := t.sends[send{port, decode.Class(e.Class), decode.TID(e.TID)}]; f != nil {
			a.sendEnded(p, e, f)
		}
	}
}

func (a *Analyzer) sendEnded(p *fact.Packet, e *pcaps.Event, f *tappedFlow) {
	if e.Kind == pcaps.SendFailed && e.Status == pcaps.SendTimedOut {
		f.GaveUp = pcaps.Mark{Frame: p.Frame, At: min(p.At, f.latest.At+max(0, e.Timeout))}
		a.exchanges.GaveUp(&f.latest, decode.TID(e.TID))
		return
	}
	if f.reported {
		return
	}
	f.reported = true
	lost := &fact.LostSend{Send: f.latest, Flow: f.id, Port: p.Origin.Interface(), Event: p.Mark, Failure: e.Status}
	if loss := a.tap.losses[p.Origin.Interface()]; loss != nil && (e.Kind == pcaps.SendStranded || !loss.Back.Seen()) {
		lost.Loss = loss
	}
	a.out.Post(lost)
}

// local returns nil for a flow that the tap did not see.
func (t *tapped) local(id flow.ID) *flow.Local {
	if t == nil || t.flows[id] == nil {
		return nil
	}
	return &t.flows[id].Local
}

func (t *tapped) forget(id flow.ID) {
	if t == nil || t.flows[id] == nil {
		return
	}
	f := t.flows[id]
	for _, s := range f.sends {
		if t.sends[s] == f {
			delete(t.sends, s)
		}
	}
	delete(t.flows, id)
}
