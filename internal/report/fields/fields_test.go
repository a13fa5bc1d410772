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
		host.Trap(sm, decode.Notice{Trap: decode.TrapLinkChange, LID: 5}).Request():                                                                           "SMP Trap(Notice): trap 128, link state change at LID 5",
		host.AskSA(sm, decode.MethodSet, decode.AttrInformInfo, 0, subscription).Request():                                                                    `subscribe to "port out of service" about all ports`,
		sm.Ask(host, decode.ClassPerf, decode.MethodGet, decode.AttrPortCounters).Answer(&decode.PortCounters{PortSelect: 4, SymbolErrors: 150, XmitData: 9}): "GetResp(PortCounters): port 4, SymbolErrors 150",
		sm.SMP(host, nil, decode.MethodSet, decode.AttrPKeyTable, &decode.PKeyTable{Keys: [32]decode.PKey{0xffff, 0x1b2}}).Request():                          "block 0, P_Keys 0xffff 0x01b2",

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

func TestTablesAndCodesInWords(t *testing.T) {
	unicast := &decode.LinearForwardingTableRecord{Block: 1}
	for i := range unicast.Table.Ports {
		unicast.Table.Ports[i] = decode.NoRoute
	}
	unicast.Table.Ports[2] = 7
	multicast := &decode.MulticastForwardingTableRecord{Position: 1, Block: 1, Table: decode.MulticastForwardingTable{Masks: [32]decode.PortMask{1: 5}}}
	port := &decode.PortInfo{PhysicalState: 2, ExtendedSpeedActive: 4, CapabilityMask: 2}
	for _, test := range []struct {
		layer      decode.Layer
		name, want string
	}{
		{unicast, "Table.Ports", "66:7"},
		{multicast, "Table.Masks", "0xc021:16,18"},
		{port, "PhysicalState", "polling"},
		{port, "ExtendedSpeedActive", "HDR"},
		{port, "CapabilityMask", "0x2 (IsSM)"},
		{&decode.MCMemberRecord{JoinState: 1}, "JoinState", "full member"},
		{&decode.ServiceRecord{Key: [2]decode.Secret{1, 2}}, "Key", "hidden hidden"},
	} {
		if l := Of(test.layer, false); l.Value(test.name) != test.want {
			t.Errorf("%s.%s is %q, want %q", l.Name, test.name, l.Value(test.name), test.want)
		}
	}
}
