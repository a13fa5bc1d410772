package fields

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

func stepOf(frame *pcaps.Frame) *flow.Step {
	step := &flow.Step{Raw: frame, Packet: new(decode.Packet)}
	step.Packet.Decode(frame)
	return step
}

func TestMessagesInWords(t *testing.T) {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(14, 0x71).Named("host07")
	c := host.Dial(sm, 4420)
	subscription := &decode.InformInfo{Generic: true, Subscribe: true, Trap: decode.TrapPortOutOfService, LIDBegin: decode.PermissiveLID}
	query := host.AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, decode.NodeRecordLID, &decode.NodeRecord{LID: 14})
	for frame, want := range map[pcaps.FrameNumber]string{
		c.REQ():                              " to port 4420 (NVMe-oF)",
		c.REJ(decode.RejectInvalidServiceID): "REJ: reason 8, invalid service ID",
		host.Trap(sm, decode.Notice{Trap: decode.TrapLinkChange, LID: 5}).Request():        "SMP Trap(Notice): trap 128, link state change at LID 5",
		host.AskSA(sm, decode.MethodSet, decode.AttrInformInfo, 0, subscription).Request(): `subscribe to "port out of service" about all ports`,
		query.Request():                        "SA GetTable(NodeRecord): for LID 14",
		query.Table(host.NodeRecord()).Data(1): "DATA 1 FIRST LAST: LID 14 is host07",
		query.Table().Data(1):                  "an empty table",
		query.Fail(decode.StatusSADenied):      "SA GetTableResp(NodeRecord): request denied",
		s.Add(pcaps.LinkEthernet, []byte{1}):   "not decoded: cut inside the headers",
	} {
		if got := Describe(stepOf(s.Frame(frame)).Packet).String(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A field past the cut reads as zero, which must not pass for its value.
func TestACutPacketShowsOnlyWhatWasCaptured(t *testing.T) {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(14, 0x71).Named("host07")
	host.Dial(sm, 4420).Establish()
	sm.Discover(host, decode.Route{1, 2})
	host.AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, 0).Table(host.NodeRecord()).Complete()
	for _, frame := range s.Frames {
		whole := Layers(stepOf(&frame), false)
		for size := range len(frame.Data) {
			cut := frame
			cut.Data = frame.Data[:size]
			step := stepOf(&cut)
			Describe(step.Packet)
			for i, layer := range Layers(step, false) {
				for _, f := range layer.Fields {
					if want := whole[i].Value(f.Name); f.Value != want && layer.Name != "Data" {
						t.Fatalf("frame %d cut at %d: %s %s is %q, was %q", frame.Number, size, layer.Name, f.Name, f.Value, want)
					}
				}
			}
		}
	}
}
