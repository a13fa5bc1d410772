package ingest

import (
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
)

// Missing records a packet that another tracker knows the capture to lack.
func (w *Stage) Missing(m fact.Missing) {
	heard := w.hosts.At(m.From).Heard.Seen()
	certain := !m.MaybeEarlier && !m.Hint
	w.hosts.At(m.From).Unseen = w.hosts.At(m.From).Unseen || certain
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
	sender.FirstPeer = p.Dst.Host
	if unseen := w.unseen[p.Src.Host]; unseen != nil {
		unseen.Heard = true
		w.out.Post(unseen)
	}
}
