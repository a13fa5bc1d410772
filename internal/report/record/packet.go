package record

import (
	"strconv"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/pcaps"
)

// Packet is one frame.
type Packet struct {
	Frame   pcaps.FrameNumber `json:"frame"`
	Time    time.Time         `json:"time"`
	At      Seconds           `json:"at_s"`
	Content string            `json:"content"`
	Src     *string           `json:"src"`
	Dst     *string           `json:"dst"`
	SrcName string            `json:"src_name,omitzero"`
	DstName string            `json:"dst_name,omitzero"`
	Summary string            `json:"summary"`
	Flows   []flow.ID         `json:"flows"`
	Repeat  bool              `json:"repeat"`
	Copy    bool              `json:"copy"`
	Layers  []fields.Layer    `json:"layers,omitzero"`
	// Bytes is the frame in hex, if it was asked for.
	Bytes *string `json:"bytes,omitzero"`
}

var contentNames = map[decode.Content]string{
	decode.ContentUndecoded: "undecoded", decode.ContentOther: "other", decode.ContentData: "data", decode.ContentMAD: "mad",
}

// NewPacket makes the record of a frame. layers may be nil.
func NewPacket(step *flow.Step, layers []fields.Layer) Packet {
	p := Packet{
		Frame: step.Frame, Time: step.Raw.Time.UTC(), At: Seconds(step.At), Content: contentNames[step.Packet.Content],
		Summary: fields.Describe(step.Packet).String(), Repeat: fields.IsRepeat(step), Copy: step.Copy, Layers: layers,
		Flows: convert(step.Flows, func(m *flow.Membership) flow.ID { return m.ID }),
	}
	if content := step.Packet.Content; content == decode.ContentMAD || content == decode.ContentData {
		p.Src, p.Dst, p.SrcName, p.DstName = new(step.Src.Address()), new(step.Dst.Address()), step.Src.Name, step.Dst.Name
	}
	return p
}

// PacketColumns is the headings of Packet.AddTo. "bytes" follows them if Bytes is set.
var PacketColumns = []string{"frame", "time", "at_s", "content", "src", "dst", "src_name", "dst_name", "summary", "flows", "repeat", "copy"}

// AddTo adds the packet to a table, without its layers.
func (p Packet) AddTo(c *CSVWriter) {
	cells := []string{
		strconv.FormatUint(uint64(p.Frame), 10), p.Time.Format(time.RFC3339Nano), p.At.String(), p.Content, optional(p.Src), optional(p.Dst),
		p.SrcName, p.DstName, p.Summary, spaced(p.Flows), strconv.FormatBool(p.Repeat), strconv.FormatBool(p.Copy),
	}
	if p.Bytes != nil {
		cells = append(cells, *p.Bytes)
	}
	c.Add(cells...)
}
