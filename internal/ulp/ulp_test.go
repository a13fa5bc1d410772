package ulp

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
)

// padded reads hex and pads it with zeros, as the CM does.
func padded(size int, digits string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		panic(err)
	}
	return append(data, make([]byte, size-len(data))...)
}

func onPort(port uint16, digits string) Request {
	return Request{
		Service: decode.NewServiceID(decode.PortSpaceTCP, port), Data: padded(56, digits),
		ViaRDMACM: true, InitiatorDepth: 1, ResponderResources: 16,
	}
}

const (
	nvmeAdmin    = "0000 0000 2000 1f00"
	nvmeIO       = "0000 0300 8000 7f00 0500"
	srpPorts     = "00000000000000010002c90300000011 00000000000000020002c90300000022"
	srpOverCM    = "0000000000000000 0000000000000007 00000104 00000000 0006 01 0000000000" + srpPorts
	srpOverRDMA  = "0000000000000007 0006 01 00 00000104" + srpPorts
	lustreLittle = "911be90b 1200 c0 00 38000000 00000000 010200c001000500 0900000000000000 020200c000000500 0000000000000000 8000 0001 00100000"
	lustreBig    = "0be91b91 0012 c0 00 00000038 00000000 00050001c0000201 0000000000000009 00050000c0000202 0000000000000000 0080 0100 00001000"

	srpWords = "initiator port=0x00000000000000010002c90300000011; target port=0x00000000000000020002c90300000022; " +
		"largest request=260 bytes; buffer formats=direct and indirect; multichannel=yes"
	lustreWords = "version=0x12; source NID=192.0.2.1@o2ib1; source incarnation=9; destination NID=192.0.2.2@o2ib; " +
		"queue depth=128; most fragments=256; largest message=4096 bytes"
)

var (
	plainSRP     = Request{Service: 0x0002c90300000022, Data: padded(92, srpOverCM)}
	ipoibRequest = Request{Service: 0x1000000000000048, Data: padded(92, "00000049 0000fff4")}
)

func joined(fields []Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Name+"="+f.Value)
	}
	return strings.Join(parts, "; ")
}

var requests = []struct {
	request         Request
	service, fields string
}{
	{onPort(4420, nvmeAdmin), "port 4420 (NVMe-oF)", "queue=admin queue; host receive queue size=32; host send queue size=32"},
	{onPort(4421, nvmeIO), "port 4421 (NVMe-oF)", "queue=I/O queue 3; host receive queue size=128; host send queue size=128; controller ID=5"},
	{onPort(4420, ""), "port 4420 (NVMe-oF)", ""},
	{onPort(4420, "68656c6c6f"), "port 4420 (NVMe-oF)", `private data="hello"`},
	{onPort(3260, "80"), "port 3260 (iSER)", "zero-based addressing=no; send with invalidate=yes"},
	{onPort(3260, "40"), "port 3260 (iSER)", "zero-based addressing=yes; send with invalidate=no"},
	{plainSRP, "service 0x0002c90300000022 (SRP)", srpWords},
	{onPort(5555, srpOverRDMA), "port 5555 (SRP)", srpWords},
	{onPort(2050, "f6ab0e18 01 01 03 00"), "port 2050 (NFS/RDMA)", "version=1; remote invalidation=yes; inline send size=4096 bytes; inline receive size=1024 bytes"},
	{onPort(20049, ""), "port 20049 (NFS/RDMA)", ""},
	{onPort(987, lustreLittle), "port 987 (Lustre)", lustreWords},
	{onPort(4420, lustreBig), "port 4420 (Lustre)", lustreWords},
	{ipoibRequest, "IPoIB connected mode, QPN 0x48", "datagram QPN=0x49; receive buffer=65524 bytes"},
	{onPort(18634, "c0000201 c0000202 03010003"), "port 18634 (RDS)", "source=192.0.2.1; destination=192.0.2.2; version=3.1; type of service=0; flow control=no"},
	{
		onPort(16385, "20010db8000000000300000300000001 20010db8000000000000000000000002 04010003"), "port 16385 (RDS)",
		"source=2001:db8::300:3:0:1; destination=2001:db8::2; version=4.1; type of service=0; flow control=no",
	},
	{
		onPort(1234, "0000bd1b 00020100 02000100"+srpPorts+"01"), "port 1234 (RTRS)",
		"version=2.0; connection=2 of 2; attempt=1; path=00000000000000010002c90300000011; session=00000000000000020002c90300000022; first of its session=yes",
	},
	{onPort(1234, ""), "port 1234 (RDMA CM, TCP port space)", ""},
	{onPort(40001, "18 01020403 419c0000 00400000"), "port 40001 (libfabric)", "protocol versions=control 4, operations 3; requester's own port=40001; largest eager message=16384 bytes"},
	{onPort(5445, ""), "port 5445 (SMB Direct)", ""},
	{onPort(7471, ""), "port 7471 (RDMA CM, TCP port space)", ""},
	{onPort(0, ""), "port 0 (RDMA CM, TCP port space)", ""},
	{onPort(7471, "1b5b324a"), "port 7471 (RDMA CM, TCP port space)", "private data=hex 1b5b324a"},
	{onPort(7471, "61e280ae620a"), "port 7471 (RDMA CM, TCP port space)", `private data="a\u202eb\n"`},
	{Request{Service: decode.NewServiceID(decode.PortSpaceUDP, 4420)}, "port 4420 (RDMA CM, UDP port space)", ""},
	{Request{Service: 0x1234}, "service 0x0000000000001234", ""},
}

func TestRequests(t *testing.T) {
	for _, test := range requests {
		if got := Service(test.request); got != test.service {
			t.Errorf("Service = %q, want %q", got, test.service)
		}
		if got := joined(RequestFields(test.request)); got != test.fields {
			t.Errorf("%s: fields = %q, want %q", test.service, got, test.fields)
		}
	}
}

func TestReplies(t *testing.T) {
	const srpReply = "c0000000 00000040 0000000000000007 00000104 00000038"
	const srpReplyWords = "request limit=64; largest request=260 bytes; largest response=56 bytes"
	for _, test := range []struct {
		request    Request
		data, want string
	}{
		{onPort(4420, nvmeAdmin), "0000 2000", "controller receive queue size=32"},
		{Request{}, "0000 2000", "private data=hex 000020"},
		{onPort(3260, "80"), "c0", "zero-based addressing=no; send with invalidate=no"},
		{plainSRP, srpReply, srpReplyWords},
		{Request{}, srpReply, srpReplyWords},
		{Request{}, lustreBig, lustreWords},
		{onPort(20049, ""), "f6ab0e18 01 00 00 ff", "version=1; remote invalidation=no; inline send size=1024 bytes; inline receive size=262144 bytes"},
		{ipoibRequest, "00000048 00001000", "datagram QPN=0x48; receive buffer=4096 bytes"},
		{Request{}, "bd1b0002 00001000 00f00100 00100000 02", "version=2.0; queue depth=16; largest I/O=126976 bytes; largest header=4096 bytes"},
		{onPort(7471, ""), "", ""},
	} {
		if got := joined(ReplyFields(test.request, padded(196, test.data))); got != test.want {
			t.Errorf("reply %s: got %q, want %q", test.data, got, test.want)
		}
	}
}

var refusals = []struct {
	request Request
	data    string
	want    Refusal
}{
	{onPort(4420, nvmeAdmin), "0000 0800", Refusal{Words: "NVMe-oF admin queue refused: invalid ORD; the REQ asked for initiator depth 1", Known: true}},
	{onPort(4420, nvmeAdmin), "0000 0700", Refusal{Words: "NVMe-oF admin queue refused: invalid IRD; the REQ asked for responder resources 16", Known: true}},
	{onPort(4420, nvmeIO), "0000 0400", Refusal{Words: "NVMe-oF I/O queue 3 refused: invalid host send queue size; the REQ asked for 128 entries", Known: true}},
	{onPort(4420, "0700"), "0000 0200", Refusal{Words: "NVMe-oF connection refused: invalid record format; the REQ asked for format 7", Known: true}},
	{Request{Service: onPort(4420, "").Service}, "0000 0600", Refusal{Words: "NVMe-oF connection refused: no resources", Known: true}},
	{onPort(18634, ""), "01", Refusal{Words: "RDS connection refused, as it is when both sides dial at once or their versions differ", Known: true, MaybeRace: true}},
	{onPort(7471, ""), "01", Refusal{Words: "hex 01"}},
	{Request{}, "bd1b0002 faff", Refusal{Words: "RTRS connection refused: the server does not know the session (ENXIO)", Known: true}},
	{Request{}, "bd1b0002 efff", Refusal{Words: "RTRS connection refused: the server already has a path between these two addresses (EEXIST)", Known: true}},
	{onPort(40001, "1001"), "020102", Refusal{Words: "libfabric connection refused: both sides dialled at once", Known: true, Race: true, Negotiation: true}},
	{onPort(40001, "1001"), "020101", Refusal{Words: "libfabric connection refused", Known: true}},
	{onPort(40001, "1001"), "02010207", Refusal{Words: "hex 02010207"}},
	{onPort(4420, nvmeAdmin), "0000 6300", Refusal{Words: "hex 000063"}},
	{onPort(4420, nvmeAdmin), "", Refusal{}},
	{Request{}, "0000 0800", Refusal{Words: "hex 000008"}},
	{plainSRP, "c2000000 00010002", Refusal{Words: "SRP login refused: information unit too large; the REQ asked for 260 bytes", Known: true}},
	{Request{}, "c2000000 00010006", Refusal{Words: "SRP login refused: channel limit reached", Known: true}},
	{Request{}, "911be90b 1200 01", Refusal{Words: "Lustre connection refused: both sides dialled at once", Known: true, Race: true, Negotiation: true}},
	{Request{}, "0be91b91 0012 03", Refusal{Words: "Lustre connection refused: fatal error", Known: true}},
	{Request{}, "0be91b91 0012 63", Refusal{Words: "Lustre connection refused with code 99"}},
	{
		onPort(987, lustreLittle), "0be91b91 0012 07 00 0000000000000009 0008 0020",
		Refusal{Words: "Lustre connection refused: queue depth mismatch; the REQ asked for 128; the peer takes 8", Known: true, Negotiation: true},
	},
	{
		onPort(987, lustreBig), "911be90b 1200 06 00 0900000000000000 0800 2000",
		Refusal{Words: "Lustre connection refused: fragment count mismatch; the REQ asked for 256; the peer takes 32", Known: true, Negotiation: true},
	},
	{onPort(3260, "80"), "", Refusal{}},
	{onPort(7471, ""), "62757379", Refusal{Words: `"busy"`}},
}

func TestRefusals(t *testing.T) {
	for _, test := range refusals {
		got := Refused(test.request, padded(148, test.data))
		if got.Known != (got.Advice != "") {
			t.Errorf("%q: advice is %q", got.Words, got.Advice)
		}
		got.Advice = ""
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("reject %s (-want +got):\n%s", test.data, diff)
		}
	}
}

func checkPrintable(t *testing.T, r Request, answer []byte) {
	all := fmt.Sprint(Service(r), RequestFields(r), ReplyFields(r, answer), Refused(r, answer))
	if !utf8.ValidString(all) || strings.ContainsFunc(all, func(c rune) bool { return !unicode.IsPrint(c) }) {
		t.Errorf("not printable: %q", all)
	}
}

func TestCutData(t *testing.T) {
	for _, test := range requests {
		for n := range test.request.Data {
			r := test.request
			r.Data = r.Data[:n:n]
			checkPrintable(t, r, r.Data)
			for _, refusal := range refusals {
				checkPrintable(t, r, padded(148, refusal.data)[:n:n])
			}
		}
	}
}

func FuzzPrivateData(f *testing.F) {
	for _, test := range requests {
		f.Add(uint64(test.request.Service), test.request.ViaRDMACM, test.request.Data, test.request.Data)
	}
	for _, test := range refusals {
		f.Add(uint64(test.request.Service), test.request.ViaRDMACM, test.request.Data, padded(148, test.data))
	}
	f.Fuzz(func(t *testing.T, service uint64, viaRDMACM bool, data, answer []byte) {
		checkPrintable(t, Request{Service: decode.ServiceID(service), Data: data, ViaRDMACM: viaRDMACM}, answer)
	})
}

func TestAProtocolNeedsNoReaders(t *testing.T) {
	defer func(before []*protocol) { protocols = before }(protocols)
	protocols = []*protocol{{name: "bare", recognize: func(Request) bool { return true }}}
	r := Request{Data: []byte("hello")}
	if Name(r) != "bare" || len(RequestFields(r)) == 0 || len(ReplyFields(r, r.Data)) == 0 || Refused(r, r.Data).Words == "" {
		t.Error("its data is not shown as it is")
	}
}

func TestAdviceFitsTheQueue(t *testing.T) {
	for request, want := range map[string]bool{nvmeAdmin: false, nvmeIO: true} {
		if advice := Refused(onPort(4420, request), padded(148, "0000 0400")).Advice; strings.Contains(advice, "--queue-size") != want {
			t.Errorf("REQ %s: %s", request, advice)
		}
	}
}

func TestListeners(t *testing.T) {
	for port, want := range map[uint16]Listener{20049: {true, "nfsd"}, 3260: {true, "portal"}, 18634: {true, "rds_rdma"}, 987: {true, "LNet"}, 7471: {}} {
		if got := ListenerOf(onPort(port, "")); got.InKernel != want.InKernel || !strings.Contains(got.Fix, want.Fix) {
			t.Errorf("port %d: %+v", port, got)
		}
	}
}
