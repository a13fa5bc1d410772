package ingest

import (
	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// maxTranslations bounds the pairs of hosts with NAT between them.
const maxTranslations = 1 << 12

// Sends returns the one version of RoCE that a host was heard to send, or NoTransport, and its latest packet.
func (w *Stage) Sends(id hosts.ID) (decode.Transport, pcaps.Mark) {
	host := w.hosts.At(id)
	for _, version := range []decode.Transport{decode.RoCEv1, decode.RoCEv2} {
		if host.Transports == 1<<version {
			return version, host.Heard
		}
	}
	return decode.NoTransport, host.Heard
}

// FirstPeer returns where a host's first packet of its latest transport went.
func (w *Stage) FirstPeer(id hosts.ID) hosts.ID { return w.hosts.At(id).FirstPeer }

// GoodICRC returns a host's first MAD with a correct ICRC, or 0.
func (w *Stage) GoodICRC(id hosts.ID) pcaps.FrameNumber { return w.hosts.At(id).GoodICRC }

// Translation returns what shows NAT between two hosts, or nil.
func (w *Stage) Translation(src, dst hosts.ID) *fact.Translation {
	return w.translations[hosts.Pair(src, dst)]
}

// noteTranslation takes a MAD. NAT rewrites the IP header, which the ICRC covers, and not the
// path in a REQ.
func (w *Stage) noteTranslation(p *fact.Packet) {
	if !p.Checked || p.Intact && w.translations == nil || p.Transport != decode.RoCEv2 || p.MAD.Class != decode.ClassCM {
		return
	}
	if p.MAD.Attribute != decode.AttrREQ {
		if t := w.Translation(p.Dst.Host, p.Src.Host); t != nil && !t.Answered {
			t.Answered = true
			w.postTranslation(t, p.Dst.Host)
		}
		return
	}
	var req decode.REQ
	if p.Intact || req.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) != nil {
		return
	}
	outer, inner := [2]decode.GID{p.SGID, p.DGID}, [2]decode.GID{req.Primary.LocalGID, req.Primary.RemoteGID}
	if outer == inner {
		return
	}
	t := w.Translation(p.Src.Host, p.Dst.Host)
	if t == nil {
		if len(w.translations) >= maxTranslations {
			return
		}
		if w.translations == nil {
			w.translations = map[uint64]*fact.Translation{}
		}
		t = &fact.Translation{Outer: outer, Inner: inner}
		w.translations[hosts.Pair(p.Src.Host, p.Dst.Host)] = t
	}
	count(&t.Retries, p.Mark)
	w.postTranslation(t, p.Src.Host)
}

func (w *Stage) postTranslation(t *fact.Translation, sender hosts.ID) {
	w.out.Post(t)
	if bad := w.badICRC[sender]; bad != nil {
		bad.Withdrawn = t.Proven()
		w.out.Post(bad)
	}
}
