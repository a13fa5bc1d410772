package mad

import (
	"fmt"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// maxGroups bounds the multicast groups whose parameters are kept, only to explain a refused join.
const maxGroups = 1 << 14

// describe notes what a request to the SA, or a trap, is about.
func (t *Tracker) describe(e *exchange, p *fact.Packet) {
	if p.MAD.Class == decode.ClassSA && p.MAD.Method != decode.MethodReport {
		t.openQuery(e, p)
	}
	if p.Cut || p.MAD.Attribute > decode.AttrInformInfo && p.MAD.Attribute != decode.AttrMCMemberRecord {
		return
	}
	body, _ := p.MAD.Body()
	var mask decode.ComponentMask
	for _, layer := range body {
		switch layer := layer.(type) {
		case *decode.SA:
			mask = layer.ComponentMask
		case *decode.Notice:
			if p.MAD.Method == decode.MethodTrap || p.MAD.Method == decode.MethodReport {
				e.details().subject = layer.String()
				t.out.Post(&flow.Notice{Mark: p.Mark, Notice: *layer, Flow: e.id()})
			}
		case *decode.InformInfo:
			e.details().subject = layer.String()
		case *decode.MCMemberRecord:
			if verb, ok := membershipVerbs[p.MAD.Method]; ok {
				d := e.details()
				d.subject = verb + layer.MGID.String()
				d.Join = &fact.Join{Asked: *layer, Mask: mask, Group: t.groups[layer.MGID]}
			}
		}
	}
}

var membershipVerbs = map[decode.Method]string{decode.MethodSet: "join ", decode.MethodDelete: "leave "}

// answered takes the first answer of an exchange that has details.
func (t *Tracker) answered(e *exchange, p *fact.Packet) {
	d := e.more
	if d.retries.Count > 0 && p.MAD.Class != decode.ClassSA {
		responder := e.party(flow.Responder).Identity()
		t.retried[responder] = [2]pcaps.Mark{p.Mark, t.retried[responder][0]}
	}
	// An answer long after the last try finds nobody waiting for it.
	if w := &d.Wait; !w.GaveUp && (d.NewTIDs || !w.Failed() || p.At-w.Last.At <= 2*w.Pause()+queued) {
		// If the SA answered meanwhile, they may have been the requests of several threads.
		if d.NewTIDs && w.Failed() && e.status == 0 && t.hosts.At(p.Src.Host).Answered.Frame < w.First.Frame {
			tries := w.Retries
			d.EarlierTries = &tries
		}
		d.Wait = fact.Wait{}
	}
	if d.Join == nil || e.status != 0 || e.method != decode.MethodSet || len(t.groups) >= maxGroups {
		return
	}
	if body, err := p.MAD.Body(); err == nil {
		if group, ok := body[len(body)-1].(*decode.MCMemberRecord); ok {
			t.groups[group.MGID] = group
		}
	}
}

// setsPort takes a Set(PortInfo). It reads one field itself, as decoding all would slow a sweep down.
func (t *Tracker) setsPort(e *exchange, p *fact.Packet) {
	const portState = 64 + 32
	t.portSet = p.Mark
	e.activates = len(p.Payload) > portState && decode.PortState(p.Payload[portState]&0x0f) == decode.PortActive
}

// maxRefusals bounds the kinds of refusal that are remembered, only to fold a requester's many.
const maxRefusals = 1 << 16

type refusalKind struct {
	requester hosts.ID
	class     decode.Class
	method    decode.Method
	attribute decode.Attribute
	status    decode.Status
	subject   string
}

func pathEnd(gid decode.GID, lid decode.LID) string {
	switch {
	case gid != decode.GID{}:
		return gid.String()
	case lid != 0:
		return fmt.Sprint("LID ", lid)
	}
	return "any port"
}

// refused takes an answer with an error status.
func (t *Tracker) refused(e *exchange, p *fact.Packet) {
	d := e.details()
	if e.query != 0 && t.queries.At(e.query).path != (query{}).path {
		d.Path = new(decode.PathRecord)
		_ = d.Path.DecodeFromBytes(t.queries.At(e.query).path[:], gopacket.NilDecodeFeedback) // the rest of the record is not needed
		d.subject = "from " + pathEnd(d.Path.SGID, d.Path.SLID) + " to " + pathEnd(d.Path.DGID, d.Path.DLID)
	}
	kind := refusalKind{p.Dst.Host, p.MAD.Class, e.method, e.attribute, e.status, d.subject}
	if len(t.refusals) >= maxRefusals {
		clear(t.refusals)
	}
	d.NewRefusal = !t.refusals[kind]
	t.refusals[kind] = true
}
