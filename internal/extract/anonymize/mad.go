package anonymize

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"reflect"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/ulp"
)

// mad writes the safe copy of the frame's MAD.
func (f *frame) mad(out []byte) {
	p := &f.original
	if f.isBroken() {
		copy(out, p.Payload[:decode.MADHeaderLen])
		f.unsafe = true
		return
	}
	f.noteAbilities()
	safe, records := f.detached(f.step), 0
	decode.Rewrite(safe, func(s decode.Span) {
		if s.Layer == p.MAD.Attribute.LayerType(p.MAD.Class) {
			records++
		}
		f.span(s)
	})
	copy(out, safe.Payload)
	if p.MAD.Class == decode.ClassCM {
		f.privateData(out)
	}
	if _, ok := segmentOf(p); ok && records == 0 && !isZero(p.MAD.Data()) {
		f.contents.number(out, p)
		f.unsafe = f.unsafe || p.MAD.Attribute.NewLayer(p.MAD.Class) != nil // records that could not be placed
	}
}

// isBroken reports a MAD whose header may not tell what its body is.
func (f *frame) isBroken() bool {
	p := &f.original
	if p.MAD.BaseVersion != 1 || f.step.Packet.Suspect == decode.Damaged || p.MAD.Class.IsSMP() != (p.BTH.DestQP == decode.SubnetQP) {
		return true
	}
	_, captured := p.ICRC()
	return p.Transport == decode.InfiniBand && f.trueICRCs && !f.step.Raw.Origin.Synthetic && captured && !hasRightICRC(p)
}

// segmentOf returns the RMPP header of a MAD that carries data of a transfer.
func segmentOf(p *decode.Packet) (h decode.RMPP, ok bool) {
	ok = p.MAD.Class.UsesRMPP() && h.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) == nil
	return h, ok && h.Active && h.Type == decode.RMPPData
}

// span keeps numbers, replaces identifiers and zeroes the rest.
func (f *frame) span(s decode.Span) {
	switch replace := f.replacer(s); {
	case s.Type == nil || f.isUnused(s):
		clear(s.Bytes)
	case replace != nil:
		whole := f.pieces.whole(f.step, s)
		replace(whole)
		copy(s.Bytes, whole[s.Skipped:])
	case s.Layer == decode.LayerTypeDirectedSMP && s.Type.Kind() == reflect.Slice:
		clear(s.Bytes[min(int(f.original.MAD.HopCount())+1, len(s.Bytes)):])
	case s.Layer == decode.LayerTypeLinearForwardingTable || s.Layer == decode.LayerTypeLinearForwardingTableRecord:
	case s.Type.Kind() > reflect.Uint64: // neither a flag nor a number
		clear(s.Bytes)
	}
}

// replacer returns what gives a field its stand-in, or nil if it is no identifier.
func (a *Anonymizer) replacer(s decode.Span) func([]byte) {
	switch s.Type {
	case reflect.TypeFor[decode.GUID]():
		return a.table.ID
	case reflect.TypeFor[decode.GID](), reflect.TypeFor[netip.Addr]():
		return a.table.IP
	case reflect.TypeFor[decode.SubnetPrefix]():
		return a.table.Prefix
	case reflect.TypeFor[decode.Secret]():
		return a.table.Key
	case reflect.TypeFor[decode.ServiceID]():
		return a.serviceID
	}
	if isName(s) {
		return a.table.Name
	}
	return nil
}

func isName(s decode.Span) bool {
	return s.Name == "Text" || s.Name == "Description.Text" || s.Name == "Name"
}

// serviceID keeps an RDMA-CM port and IPoIB's QPN. Any other may be a GUID, as SRP's is.
func (a *Anonymizer) serviceID(b []byte) {
	const ipoib = 0x10 << 56
	if id := binary.BigEndian.Uint64(b); id>>32 != 0 && id>>24 != ipoib>>24 {
		a.table.ID(b)
	}
}

// privateData puts back what findings need of the data that a CM message carries for others.
func (f *frame) privateData(out []byte) {
	const mostRequests = 1 << 18
	body, _ := f.original.MAD.Body() // of a cut message, what was captured
	if len(body) == 0 {
		return
	}
	// Private data is the end of each message.
	tail := func(data []byte) []byte { return out[len(out)-len(data):] }
	switch m := body[0].(type) {
	case *decode.REQ:
		data := body[len(body)-1].LayerPayload()
		r := ulp.Request{Service: m.ServiceID, ViaRDMACM: len(body) > 1}
		if len(out) == decode.MADLen {
			r.Data = bytes.Clone(data)
			ulp.RedactRequest(r, tail(data), f.table)
		}
		if len(f.requests) == mostRequests {
			clear(f.requests)
			clear(f.openings)
		}
		f.requests[m.LocalID] = r
		if speaks := ulp.OpeningOf(r); speaks != ulp.NoOpening && len(f.step.Flows) > 0 && len(f.openings) < mostRequests {
			f.openings[f.step.Flows[0].ID] = &opening{OpeningRedactor: ulp.OpeningRedactor{Protocol: speaks}}
		}
	case *decode.REP:
		ulp.RedactReply(f.requests[m.RemoteID], m.Private, tail(m.Private), f.table)
	case *decode.REJ:
		ulp.RedactRefusal(f.requests[m.RemoteID], m.Private, tail(m.Private))
		f.rejectInfo(m, out[len(out)-len(m.Private)-len(m.Info):])
	case *decode.SIDRREP:
		if m.Status != 0 {
			ulp.RedactRefusal(ulp.Request{}, m.Private, tail(m.Private))
		}
	}
}

// rejectInfo gives a stand-in for the port that the additional information of a REJ names.
func (f *frame) rejectInfo(rej *decode.REJ, out []byte) {
	const guidLen, invalidAlternateGID = 8, 18
	at, size, replace := 0, gidLen, f.table.IP
	switch rej.Reason {
	case decode.RejectTimeout:
		size, replace = guidLen, f.table.ID
	case decode.RejectCMRedirect: // a ClassPortInfo
		at = 8
	case decode.RejectInvalidGID, invalidAlternateGID, decode.RejectPortRedirect:
	default:
		return
	}
	if len(rej.Info) >= at+size {
		copy(out[at:], rej.Info[at:at+size])
		replace(out[at : at+size])
	}
}
