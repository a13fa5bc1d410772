package mad

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// maxGroups bounds the multicast groups whose parameters are kept, only to explain a refused join.
const maxGroups = 1 << 14

// describe notes what a request to the SA, or a trap, is about.
func (t *Tracker) describe(e *exchange, p *fact.Packet) {
	if p.MAD.Class == decode.ClassSA && p.MAD.Method != decode.MethodReport {
		e.details().second = t.load.requested(p)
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
	d.Wait = fact.Wait{}
	if d.second != nil {
		d.second.answered(p.At - e.first.At)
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
