package partitions

import (
	"slices"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// pathPKey selects the P_Key of a PathRecord.
const pathPKey decode.ComponentMask = 1 << 13

// query is a request for a path.
type query struct {
	frame pcaps.FrameNumber
	fact.PathQuery
}

// takePath looks for a table of paths that is empty. That has no error status, and does not repeat what was asked.
func (m *Model) takePath(p *fact.Packet) {
	asked := &m.queries[p.Request.Frame%pcaps.FrameNumber(len(m.queries))]
	switch {
	case !p.Request.Fresh || p.Request.Method != decode.MethodGetTable:
	case !p.MAD.Method.IsResponse():
		*asked = query{p.Frame, m.readQuery(p)}
	case asked.frame != p.Request.Frame:
	case p.MAD.Status == 0 && isEmptyTable(p) && asked.From != nil && asked.To != nil:
		if denial, _ := m.Denial(asked.From, asked.To, asked.Key, p.Frame); denial != nil {
			denial.Mark = p.Mark
			m.bus.Out.Post(denial)
		}
	}
}

func (m *Model) readQuery(p *fact.Packet) (q fact.PathQuery) {
	if !model.Decode(p, &m.path) || m.header.DecodeFromBytes(p.Payload[decode.RMPPPayloadOffset:], gopacket.NilDecodeFeedback) != nil {
		return q
	}
	mask := m.header.ComponentMask
	end := func(byGID decode.ComponentMask, gid decode.GID, byLID decode.ComponentMask, lid decode.LID) *flow.Port {
		switch {
		case mask.Has(byGID):
			return m.bus.Port(gid.GUID())
		case mask.Has(byLID):
			return m.bus.Holder(lid)
		}
		return nil
	}
	q.From = end(decode.PathSGID, m.path.SGID, decode.PathSLID, m.path.SLID)
	q.To = end(decode.PathDGID, m.path.DGID, decode.PathDLID, m.path.DLID)
	if mask.Has(pathPKey) {
		q.Key = m.path.PKey.Partition()
	}
	return q
}

func isEmptyTable(p *fact.Packet) bool {
	var h decode.RMPP
	return p.MAD.Method == decode.MethodGetTableResp && h.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) == nil &&
		h.Active && h.First && h.Last && int(h.LengthOrWindow) <= decode.ClassSA.DataOffset()-decode.RMPPPayloadOffset
}

// Denial returns what kept two ports apart at a frame, or nil. If the tables show that nothing did, it returns their frames.
func (m *Model) Denial(a, b *flow.Port, key decode.PKey, at pcaps.FrameNumber) (denial *fact.Denial, admitted []pcaps.Mark) {
	d := fact.Denial{Key: key.Partition(), Ports: [2]*flow.Port{a, b}}
	for i, p := range d.Ports {
		table, before := m.tablesAt(p, at)
		d.Tables[i] = table
		if member, _ := table.Membership(key); key != 0 && table.Seen() && !member {
			d.Outsider = p
			d.Removed, _ = before.Membership(key)
			d.Shown = table
			return &d, nil
		}
	}
	ours, theirs := d.Tables[0], d.Tables[1]
	switch {
	case !ours.Seen() || b != nil && !theirs.Seen():
		return nil, nil
	case b == nil || a == b:
		return nil, []pcaps.Mark{ours.Mark}
	}
	connects := func(k decode.PKey) bool {
		member, full := theirs.Membership(k)
		return (key == 0 || k.Partition() == d.Key) && member && (full || k.IsFull())
	}
	if slices.ContainsFunc(ours.Keys, connects) {
		return nil, []pcaps.Mark{ours.Mark, theirs.Mark}
	}
	return &d, nil
}
