package decode_test

import (
	"fmt"
	"testing"

	"github.com/madcap/madcap/decode"
)

func TestWords(t *testing.T) {
	gid := decode.NewGID(decode.DefaultPrefix, 0x0002c90300100011)
	for _, test := range []struct {
		value any
		want  string
	}{
		{gid, "fe80::2:c903:10:11"},
		{gid.GUID(), "0x0002c90300100011"},
		{decode.GID{10: 0xff, 11: 0xff, 12: 192, 14: 2, 15: 1}, "192.0.2.1"},
		{decode.Timeout(20), "20 (4.295 s)"},
		{decode.Timeout(17), "17 (537 ms)"},
		{decode.Timeout(63).Duration() > 0, "true"},
		{decode.MTU(5), "4096"},
		{decode.MTU(0), "code 0"},
		{decode.Rate(16), "100 Gb/s"},
		{decode.Rate(24), "1200 Gb/s"},
		{decode.Route{1, 5}, "0,1,5"},
		{decode.PSN(1).Sub(0xffffff), "2"},
		{decode.PSN(0xffffff).Sub(1), "-2"},
		{decode.Opcode(0x17), "SEND"},
		{decode.Opcode(0x2a), "UC RDMA WRITE"},
		{decode.OpReadRequest, "RDMA READ"},
		{decode.Opcode(0x81), "CNP"},
		{[]decode.Opcode{0x80, 0x1c, 0x1d, 0x4c, 0x51}, "[CNP FLUSH ATOMIC WRITE DC RDMA READ DC ACK]"},
		{(&decode.PortInfo{SpeedActive: 1, ExtendedSpeedActive: 8, ExtendedSpeed2Active: 1}).Speed(), "XDR"},
		{(&decode.PortInfo{CapabilityMask: 0xc000, CapabilityMask2: 0x800, ExtendedSpeed2Active: 1}).Speed(), "XDR"},
		{(&decode.PortInfo{CapabilityMask: 0xc000, ExtendedSpeedActive: 8, ExtendedSpeed2Active: 1}).Speed(), "NDR"},
		{[]any{decode.LinkWidths(0x13), decode.LinkSpeeds(15), decode.ExtendedSpeeds(0)}, "[1x, 4x, 2x all supported none]"},
		{decode.CapIsSM | decode.CapClientReregister | 1, "IsSM, ClientReregister, 0x1"},
		{[]any{decode.VLMap(0x0123456701234567), decode.VLWeight(0x0140)}, "[0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7 1:64]"},
		{decode.Opcode(0xc0), "opcode 0xc0"},
		{decode.Syndrome(0x1f), "ACK"},
		{decode.Syndrome(0x2c), "RNR NAK"},
		{decode.Syndrome(0x40), "reserved syndrome 0x40"},
		{decode.Syndrome(0x62), "NAK (remote access error)"},
		{[]bool{decode.Syndrome(0x60).IsFatal(), decode.Syndrome(0x61).IsFatal(), decode.Syndrome(0x21).IsFatal()}, "[false true false]"},
		{decode.Status(0).Describe(decode.ClassSA), "ok"},
		{decode.Status(0x000c).Describe(decode.ClassPerf), "unsupported attribute"},
		{decode.Status(0x0301).Describe(decode.ClassSA), "busy, no records"},
		{decode.Status(0x0300).Describe(decode.ClassPerf), "class status 3"},
		{decode.RejectReason(34), "undefined reason 34"},
		{decode.OperationName(decode.ClassCM, decode.MethodSend, decode.AttrSIDRREP), "SIDR_REP"},
		{decode.OperationName(decode.ClassCM, decode.MethodGet, decode.AttrClassPortInfo), "CM Get(ClassPortInfo)"},
		{decode.OperationName(0x30, 0x83, 0xff10), "Vendor 0x30 Method 0x83(0xff10)"},
		{(&decode.PortInfo{SpeedActive: 4, ExtendedSpeedActive: 2}).Speed(), "EDR"},
		{(&decode.PortInfo{SpeedActive: 4}).Speed(), "QDR"},
		{&decode.Notice{Generic: true, Trap: decode.TrapLinkIntegrity, LID: 5, Port: 7}, "trap 129, link integrity errors at LID 5 port 7"},
		{&decode.Notice{Generic: true, Trap: decode.TrapBadMKey, IssuerLID: 4, LID: 5, MKey: 9}, "trap 256, bad M_Key: LID 4 refused an SMP from LID 5"},
		{&decode.InformInfo{Generic: true, Subscribe: true, Trap: 64, LIDBegin: decode.PermissiveLID}, `subscribe to "port in service" about all ports`},
	} {
		if got := fmt.Sprint(test.value); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestServicePorts(t *testing.T) {
	if space, port, ok := decode.ServiceID(0x0000000001061144).Port(); space != decode.PortSpaceTCP || port != 4420 || !ok {
		t.Errorf("got %v, %d, %v", space, port, ok)
	}
	if _, _, ok := decode.ServiceID(0x1000000001061144).Port(); ok {
		t.Error("an IPoIB service is taken for a port")
	}
}

func TestParseLID(t *testing.T) {
	for input, want := range map[string]decode.LID{"14": 14, "014": 14, "0xE\r\n": 14, "0xe": 14, "": 0, "65536": 0, "-1": 0, "e": 0} {
		if got, err := decode.ParseLID(input); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseLID(%q) = %d, %v", input, got, err)
		}
	}
}

func TestParseGUID(t *testing.T) {
	const guid = 0x0002c90300100011
	for input, want := range map[string]decode.GUID{
		"0x0002c90300100011": guid, "2C90300100011": guid, "0002:c903:0010:0011": guid, "2:c903:10:11": guid,
		"fe80::2:c903:10:11": guid, "fe80:0000:0000:0000:0002:c903:0010:0011": guid,
		"00:02:c9:03:00:10:00:11": guid, "": 0, "host07": 0, "0x10002c90300100011": 0,
	} {
		if got, err := decode.ParseGUID(input); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseGUID(%q) = %v, %v", input, got, err)
		}
	}
}
