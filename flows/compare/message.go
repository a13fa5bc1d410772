package compare

import (
	"iter"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/spill"
)

// message is what stays the same when a packet is sent again: its TID or comm IDs, and a hash of the rest.
type message struct{ id, rest uint64 }

func cmMessage(p path, attribute decode.Attribute, ids decode.CommIDs) message {
	return message{uint64(ids.LocalID)<<32 | uint64(ids.RemoteID), uint64(p)<<32 | uint64(attribute)<<8 | uint64(decode.ClassCM)}
}

// part tells apart what has one TID.
type part uint8

const (
	requestPart part = iota
	responsePart
	wholeTransfer
)

func (m *mad) transaction(p path, part part, r RMPP) message {
	rest := uint64(p)<<32 | uint64(part)<<8 | uint64(m.class)
	if r != (RMPP{}) {
		flags := uint64(r.Type)<<16 | uint64(r.Status)<<8
		if r.First {
			flags |= 1
		}
		if r.Last {
			flags |= 2
		}
		rest = align.Mix(align.Mix(rest, flags), uint64(r.Segment)<<32|uint64(r.Window))
	}
	return message{uint64(m.tid), rest}
}

// role is how a message bears on a packet.
type role uint8

const (
	itself role = iota
	itsTransfer
	// The rest may not have been sent. A packet that may answer a REQ or a REP has those as asked and askedToo.
	asked
	askedToo
	ownRTU
	peersRTU
	roles
)

// relatives holds, for each role, the first packet of that message so far, or none.
type relatives [roles]int

// messages names those that bear on a packet.
func (m *mad) messages(name func(role, message)) {
	if m.class == decode.ClassCM {
		m.cmMessages(name)
		return
	}
	own := requestPart
	if m.method.IsResponse() {
		own = responsePart
	}
	name(itself, m.transaction(m.path, own, m.rmpp))
	if own == responsePart && (m.rmpp.Type == 0 || m.rmpp.Type == decode.RMPPData) {
		name(asked, m.transaction(m.path.reverse(), requestPart, RMPP{}))
	}
	switch m.rmpp.Type {
	case decode.RMPPData:
		name(itsTransfer, m.transaction(m.path, wholeTransfer, RMPP{}))
	case decode.RMPPAck:
		name(itsTransfer, m.transaction(m.path.reverse(), wholeTransfer, RMPP{}))
	}
}

func (m *mad) cmMessages(name func(role, message)) {
	back := m.path.reverse()
	requester := decode.CommIDs{LocalID: m.cm.RemoteID}
	peer := decode.CommIDs{LocalID: m.cm.RemoteID, RemoteID: m.cm.LocalID}
	name(itself, cmMessage(m.path, m.attribute, m.cm.CommIDs))
	switch m.attribute {
	case decode.AttrSIDRREP:
		name(asked, cmMessage(back, decode.AttrSIDRREQ, requester))
	case decode.AttrDREP:
		name(asked, cmMessage(back, decode.AttrDREQ, peer))
	case decode.AttrAPR:
		name(asked, cmMessage(back, decode.AttrLAP, peer))
	case decode.AttrREP:
		name(asked, cmMessage(back, decode.AttrREQ, requester))
	case decode.AttrRTU:
		name(asked, cmMessage(back, decode.AttrREP, peer))
	case decode.AttrMRA, decode.AttrREJ, decode.AttrDREQ:
		// Only the REQ or the REP can have told the sender its peer's comm ID.
		name(asked, cmMessage(back, decode.AttrREQ, requester))
		name(askedToo, cmMessage(back, decode.AttrREP, peer))
	}
	if m.attribute == decode.AttrDREQ {
		name(ownRTU, cmMessage(m.path, decode.AttrRTU, m.cm.CommIDs))
		name(peersRTU, cmMessage(back, decode.AttrRTU, peer))
	}
}

// related yields the index of each MAD that is not anonymous, with its relatives. Two sorts stand in
// for a table of all messages, which would not fit the memory.
func (c *Comparison) related() iter.Seq2[int, relatives] {
	return func(yield func(int, relatives) bool) {
		found := c.findFirsts()
		defer found.Free()
		cursor := found.Read()
		row, more := cursor.Next()
		for i, m := range c.mads.All() {
			firsts := relatives{i, i, none, none, none, none}
			for ; more && row[0] == int64(i); row, more = cursor.Next() {
				firsts[row[1]] = int(row[2])
			}
			if !m.anonymous && !yield(i, firsts) {
				return
			}
		}
	}
}

// findFirsts returns a row for each earlier message that bears on a MAD: its index, the role, and the first packet of the message.
func (c *Comparison) findFirsts() *spill.Sorter {
	mentions, found := spill.NewSorter(c.store), spill.NewSorter(c.store)
	for i, m := range c.mads.All() {
		if !m.anonymous {
			m.messages(func(r role, name message) {
				mentions.Add(spill.Row{int64(name.id), int64(name.rest), int64(i)*int64(roles) + int64(r)})
			})
		}
	}
	var current [2]int64
	first := int64(none)
	for row := range mentions.Drain() {
		if name := [2]int64(row[:2]); name != current {
			current, first = name, none
		}
		i, r := row[2]/int64(roles), role(row[2]%int64(roles))
		if first != none {
			found.Add(spill.Row{i, int64(r), first})
		} else if r < asked {
			first = i
		}
	}
	return found
}
