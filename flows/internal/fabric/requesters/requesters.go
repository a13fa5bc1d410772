// Package requesters measures the load that each port puts on the SA.
package requesters

import (
	"cmp"
	"slices"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
)

type requester struct {
	flow.SAClient
	party fact.Party
}

// Model holds the requesters. There are no more of them than LIDs and ports.
type Model struct {
	bus     *model.Bus
	byParty map[fact.Party]*requester
	// byLID spares most packets a search of byParty.
	byLID  store.Table[*requester]
	sizes  map[decode.Attribute]int
	rmpp   decode.RMPP
	header decode.SA
}

// New subscribes a model.
func New(bus *model.Bus) *Model {
	m := &Model{bus: bus, byParty: map[fact.Party]*requester{}, sizes: map[decode.Attribute]int{}}
	m.byLID = store.NewTable[*requester](1 << 16)
	bus.Subscribe(decode.ClassSA, model.Any, m.take)
	return m
}

func (m *Model) requester(party fact.Party) *requester {
	identity, recent := party.Identity(), m.byLID.At(uint32(party.Host.LID()))
	if *recent != nil && (*recent).party == identity {
		return *recent
	}
	r := m.byParty[identity]
	if r == nil {
		r = &requester{party: identity}
		m.byParty[identity] = r
	}
	*recent = r
	return r
}

func (m *Model) take(p *fact.Packet) {
	method := p.MAD.Method
	if method == decode.MethodReport || method == decode.MethodReportResp || len(p.Payload) < decode.RMPPPayloadOffset {
		return
	}
	if p.Segmented() && (m.rmpp.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) != nil || m.rmpp.Type != decode.RMPPData) {
		return
	}
	first := !p.Segmented() || m.rmpp.First
	switch {
	case method.IsResponse():
		r := m.requester(p.Dst)
		r.Bytes += uint64(m.size(p))
		if !p.Request.Seen() || !p.Request.Fresh {
			return
		}
		r.Answered++
		r.Waited += p.At - p.Request.At
		r.Slowest = max(r.Slowest, p.At-p.Request.At)
	case p.Request.Fresh:
		m.requester(p.Src).Requests++
	case first:
		m.requester(p.Src).Retries++
	}
}

// size returns how many bytes of records an answer carries.
func (m *Model) size(p *fact.Packet) int {
	room := decode.MADLen - decode.ClassSA.DataOffset()
	switch {
	case p.MAD.Status != 0:
		return 0
	case p.Segmented() && m.rmpp.Last:
		return min(room, max(0, int(m.rmpp.LengthOrWindow)-(decode.ClassSA.DataOffset()-decode.RMPPPayloadOffset)))
	case p.Segmented():
		return room
	case m.header.DecodeFromBytes(p.Payload[decode.RMPPPayloadOffset:], gopacket.NilDecodeFeedback) == nil && m.header.Stride() > 0:
		return min(room, m.header.Stride())
	}
	size, known := m.sizes[p.MAD.Attribute]
	if !known {
		if record := p.MAD.Attribute.NewLayer(decode.ClassSA); record != nil && model.Decode(p, record) {
			size = len(record.LayerContents())
			m.sizes[p.MAD.Attribute] = size
		}
	}
	return size
}

// List returns the requesters, the one that drew the most bytes first.
func (m *Model) List() []flow.SAClient {
	// What a port asked before its GUID was known is filed under its LID.
	merged := map[flow.Endpoint]flow.SAClient{}
	for _, r := range m.byParty {
		who := m.bus.Endpoint(r.party)
		sum := merged[who]
		sum.Endpoint = who
		sum.Requests += r.Requests
		sum.Retries += r.Retries
		sum.Answered += r.Answered
		sum.Bytes += r.Bytes
		sum.Waited += r.Waited
		sum.Slowest = max(sum.Slowest, r.Slowest)
		merged[who] = sum
	}
	var list []flow.SAClient
	for _, r := range merged {
		list = append(list, r)
	}
	slices.SortFunc(list, func(a, b flow.SAClient) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.LID, b.LID), cmp.Compare(a.GUID, b.GUID))
	})
	return list
}
