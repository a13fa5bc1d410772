package ingest

import (
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Scan is the way in without an Analyzer. It gives use each frame of a source, decoded, timed and
// marked if it is a copy, until use returns false. It returns all that the capture tool dropped.
func Scan(source pcaps.Source, use func(*fact.Packet) bool) (dropped uint64, err error) {
	stage := New(hosts.NewTable(), new(fact.Outbox))
	var r fact.Reading
	var p fact.Packet
	uncarried, err := pcaps.Each(source, func(f *pcaps.Frame) bool {
		r.Read(f)
		dropped += r.Drops
		stage.Stamp(&p, &r)
		if stage.Identify(&p) {
			p.Original = stage.seen.Original(&p)
		}
		return use(&p)
	})
	return dropped + uncarried, err
}
