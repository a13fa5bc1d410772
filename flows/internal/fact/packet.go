package fact

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Reading is all that can be worked out from one frame alone, and so on another core.
type Reading struct {
	Number     pcaps.FrameNumber
	Time       time.Time
	WireLength int
	Origin     pcaps.Origin
	// Drops counts what the capture tool lost before this frame, by any counter.
	Drops uint64
	// Route is set for a directed-route SMP.
	Route hosts.Route
	// Checksum is the ICRC that a MAD should have. Checked says that the capture holds the one that
	// it has, and Intact that they agree.
	Checksum        uint32
	Checked, Intact bool
	decode.Packet
}

// Read decodes a frame. The reading points into its data.
func (r *Reading) Read(f *pcaps.Frame) {
	r.Decode(f)
	r.Origin = f.Origin
	r.Number, r.Time, r.WireLength, r.Drops = f.Number, f.Time, max(f.WireLength, len(f.Data)), f.Dropped+uint64(r.Dropped)
	if r.Content != decode.ContentMAD {
		if f.Origin.Event() != nil {
			r.Content, r.Label = decode.ContentOther, "an event of the kernel tap"
		}
		return
	}
	if r.MAD.Class == decode.ClassSubnetDirected {
		r.Route.Read(&r.Packet)
	}
	carried, captured := r.ICRC()
	r.Checksum = r.ComputeICRC()
	r.Checked, r.Intact = captured && !f.Origin.Synthetic, carried == r.Checksum
}

// OnFabric reports whether the packet is of the InfiniBand subnet that is modelled: the first.
func (r *Reading) OnFabric() bool { return r.Transport == decode.InfiniBand && r.Origin.Subnet == 0 }

// Segmented reports whether a MAD of a class with an RMPP header has its Active flag. Most have not, which spares decoding it.
func (r *Reading) Segmented() bool {
	const flags = decode.MADHeaderLen + 2
	return len(r.Payload) > flags && r.Payload[flags]&1 != 0
}

// Packet is a frame on its way through the trackers.
type Packet struct {
	*Reading
	pcaps.Mark
	Src, Dst Party
	// Original is the frame that this one copies, or 0.
	Original pcaps.FrameNumber
	// Stale is set if the packet uses an old LID.
	Stale *StaleLID
	// Request is what an answer answers, or the first send of a request.
	Request Request
	// Flows collects the flows that the packet belongs to, if Traced.
	Flows  []flow.Membership
	Traced bool
}

// Request is what is known of the request behind an answer. It is zero if that was not captured.
type Request struct {
	pcaps.Mark
	Method decode.Method
	// Target is the port that it was sent to, if that was known.
	Target *flow.Port
	// Fresh says that the packet is the first request or the first answer of its exchange.
	Fresh bool
}
