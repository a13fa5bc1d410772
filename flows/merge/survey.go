package merge

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/internal/align"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/ingest"
)

// The clocks are worked out from samples, which bound the memory whatever the length of the captures.
const (
	samplesInAll = 1 << 20
	// leastPerConversation keeps a request together with its answer.
	leastPerConversation = 4
)

// samplesPerCapture is a variable so that a test can lower it.
var samplesPerCapture = 1 << 16

// sample is a packet by which clocks may be compared.
type sample struct {
	// key tells its content and addresses from all others.
	key uint64
	at  time.Duration
	// conversation numbers its two hosts. Within that, the lowest ranks are kept. Neither depends on
	// the capture, so two captures keep the same packets.
	conversation, rank uint32
	// psn has its low bits, which keeps a sample at 32 bytes.
	psn uint16
	view
	back, directed bool
}

// survey is what one reading of a capture leaves.
type survey struct {
	start  time.Time
	frames uint64
	// subnets counts the RDMA packets of each.
	subnets map[uint8]uint64
	samples []sample
	budget  int
	// narrowed says that whole conversations were left out, to stay within the budget.
	narrowed bool
}

// takeSurvey samples a capture: all of its conversations, or those of only unless that is nil.
func takeSurvey(capture Capture, number, of int, only map[uint32]bool) (*survey, error) {
	source, err := capture.Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	s := &survey{subnets: map[uint8]uint64{}, budget: min(samplesPerCapture, samplesInAll/of)}
	_, err = ingest.Scan(source, func(p *fact.Packet) bool {
		if s.frames == 0 {
			s.start = p.Time
		}
		s.frames++
		if p.Content < decode.ContentData || p.Original != 0 {
			s.subnets[p.Origin.Subnet] += 0 // an idle port has events
			return true
		}
		s.subnets[p.Origin.Subnet]++
		next := newSample(p)
		next.view = view{uint16(number), p.Origin.Subnet}
		if only == nil || only[next.conversation] {
			s.samples = append(s.samples, next)
		}
		if len(s.samples) == 2*s.budget {
			s.thin()
		}
		return true
	})
	s.thin()
	s.samples = slices.Clone(s.samples)
	return s, err
}

func newSample(p *fact.Packet) sample {
	id := align.Identify(&p.Packet)
	s := sample{at: p.At, psn: uint16(p.BTH.PSN), rank: uint32(align.Mix(uint64(p.BTH.PSN), 0))}
	if p.Content == decode.ContentMAD {
		s.rank = uint32(align.Mix(uint64(p.MAD.TID), 0))
	}
	var from, to uint64
	switch {
	case id.Directed:
		var smp decode.DirectedSMP
		_ = smp.DecodeFromBytes(p.MAD.LayerPayload(), gopacket.NilDecodeFeedback) // a cut route is just shorter
		for _, port := range smp.Route(p.MAD.HopCount()) {
			to = align.Mix(to, uint64(port))
		}
		s.key, s.back, s.directed = id.Key(), p.MAD.Returning, true
		s.conversation = uint32(to)
		return s
	case p.Transport == decode.InfiniBand:
		from, to = uint64(p.LRH.SLID), uint64(p.LRH.DLID)
	default:
		from, to = align.Hash(0, p.SGID[:]), align.Hash(0, p.DGID[:])
	}
	s.key, s.back = align.Mix(align.Mix(id.Key(), from), to), from > to
	// Data is a conversation of its own, as one of two captures may have left it out.
	s.conversation = uint32(align.Mix(align.Mix(min(from, to), max(from, to)), uint64(p.Content)))
	return s
}

// thin brings the samples within the budget. It takes from the longest conversations, as two
// captures may share only a short one.
func (s *survey) thin() {
	if len(s.samples) <= s.budget {
		return
	}
	slices.SortFunc(s.samples, func(a, b sample) int {
		if x, y := uint64(a.conversation)<<32|uint64(a.rank), uint64(b.conversation)<<32|uint64(b.rank); x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.at, b.at))
	})
	// longer[n] counts the conversations with more than n samples.
	var longer []int
	s.eachPlace(func(_ sample, place int) {
		if place == len(longer) {
			longer = append(longer, 0)
		}
		longer[place]++
	})
	each := 0
	for total := longer[0]; total <= s.budget; total += longer[each] {
		each++
	}
	kept := s.samples[:0]
	s.eachPlace(func(next sample, place int) {
		if place < max(each, leastPerConversation) {
			kept = append(kept, next)
		}
	})
	s.narrowed = s.narrowed || len(kept) > s.budget
	s.samples = kept[:min(len(kept), s.budget)]
}

// eachPlace gives each of the sorted samples, with how many of its conversation come before it.
func (s *survey) eachPlace(use func(next sample, place int)) {
	var conversation uint32
	place := 0
	for _, next := range s.samples {
		if next.conversation != conversation {
			conversation, place = next.conversation, 0
		}
		use(next, place)
		place++
	}
}
