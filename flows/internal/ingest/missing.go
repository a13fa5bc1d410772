package ingest

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Missing records a packet that another tracker knows the capture to lack.
func (w *Stage) Missing(m fact.Missing) {
	heard := w.hosts.At(m.From).Heard.Seen()
	certain := !m.MaybeEarlier && !m.Hint
	if heard && !certain {
		return
	}
	unseen := w.unseen[m.From]
	if unseen == nil {
		unseen = &fact.Unseen{From: fact.Party{Host: m.From}, To: fact.Party{Host: m.To}, Heard: heard}
		w.unseen[m.From] = unseen
	}
	list, count := &unseen.Likely, &unseen.LikelyCount
	if certain {
		list, count = &unseen.Certain, &unseen.CertainCount
	}
	if *count++; len(*list) < flow.MaxFrames {
		*list = append(*list, m)
	}
	w.out.Post(unseen)
}

// firstHeard handles a host's first packet on a transport.
func (w *Stage) firstHeard(p *fact.Packet, sender *hosts.Host) {
	sender.Transports |= 1 << p.Transport
	if unseen := w.unseen[p.Src.Host]; unseen != nil {
		unseen.Heard = true
		w.out.Post(unseen)
	}
	if p.Transport != decode.InfiniBand && w.versions.note(p, w.hosts) {
		w.out.Post(&w.versions.mixed)
	}
}

// versions looks for hosts that send different versions of RoCE.
type versions struct {
	first [decode.RoCEv2 + 1]struct {
		host  hosts.ID
		frame pcaps.FrameNumber
	}
	mixed fact.MixedRoCE
}

// note takes a host's first packet of a version, and reports whether mixed has changed.
func (v *versions) note(p *fact.Packet, table *hosts.Table) bool {
	if v.first[p.Transport].frame == 0 {
		v.first[p.Transport].host, v.first[p.Transport].frame = p.Src.Host, p.Frame
	}
	version := decode.RoCEv1 + decode.RoCEv2 - p.Transport
	other := v.first[version]
	peer := table.At(p.Dst.Host)
	direct := peer.Transports == 1<<version
	if direct {
		other.host, other.frame = p.Dst.Host, peer.Heard.Frame
	}
	if other.frame == 0 || other.host == p.Src.Host || v.mixed.Direct || v.mixed.At.Seen() && !direct {
		return false
	}
	v.mixed.V1, v.mixed.V2 = p.Src, fact.Party{Host: other.host}
	if p.Transport == decode.RoCEv2 {
		v.mixed.V1, v.mixed.V2 = v.mixed.V2, v.mixed.V1
	}
	v.mixed.At, v.mixed.Earlier, v.mixed.Direct = p.Mark, other.frame, direct
	return true
}
