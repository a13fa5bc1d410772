package extract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/rmpp"
)

// Payload returns the data of a selection's transfer, after the class header. It zeroes the keys
// in SA records unless showKeys is set, and says whether there were any.
func Payload(s *replay.Selection, showKeys bool) (payload []byte, zeroed bool, err error) {
	id, err := transferOf(s)
	if err != nil {
		return nil, false, err
	}
	// Keys are zeroed frame by frame, so the transfer is rebuilt from its own frames, apart from the capture.
	lacks := fmt.Errorf("the payload of %v cannot be rebuilt", id)
	rebuilder := flows.New(flows.Options{OnFlow: func(f *flow.Flow) {
		if f.ID != id {
			return
		}
		var whole bool
		if payload, whole = f.Transfer.Payload(); whole {
			lacks = nil
		} else {
			lacks = fmt.Errorf("%w: %s", lacks, whyIncomplete(f.Transfer))
		}
	}})
	_, err = s.Only(id).Walk(func(step *flow.Step, _ flow.Membership) {
		frame := *step.Raw
		if !showKeys {
			zeroed = zeroKeys(step, &frame) || zeroed
		}
		rebuilder.Add(&frame)
	}, nil)
	rebuilder.Close()
	return payload, zeroed, cmp.Or(err, lacks)
}

// transferOf returns the target itself, or else its one transfer.
func transferOf(s *replay.Selection) (flow.ID, error) {
	transfers := slices.DeleteFunc(slices.Clone(s.Flows), func(id flow.ID) bool { return id.Kind != flow.RMPP })
	switch {
	case len(transfers) == 0:
		return flow.ID{}, fmt.Errorf("%v is no RMPP transfer, so it has no payload; madcap flows --kind rmpp lists them", s.Flows[0])
	case len(transfers) > 1 && s.Flows[0].Kind != flow.RMPP:
		return flow.ID{}, fmt.Errorf("%v has the transfers %s: name one", s.Flows[0], text.List(report.Strings(transfers)))
	}
	return transfers[0], nil
}

func whyIncomplete(t *rmpp.Transfer) string {
	size, sized := t.Size()
	switch {
	case t.Segments == 0:
		return "the capture holds neither its first nor its last segment"
	case uint64(t.Distinct) < uint64(t.Segments):
		return fmt.Sprintf("the capture holds %d of its %d segments", t.Distinct, t.Segments)
	case sized && size > rmpp.DefaultMaxBytes/2:
		return fmt.Sprintf("its %d bytes do not fit the %d MiB kept for reassembly", size, rmpp.DefaultMaxBytes>>20)
	}
	return "the snap length cut its segments, or their lengths are wrong"
}
