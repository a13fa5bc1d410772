package ulp

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// sevens is a stand-in for everything.
type sevens struct{}

func (sevens) IP(b []byte)   { copy(b, bytes.Repeat([]byte{7}, len(b))) }
func (s sevens) ID(b []byte) { s.IP(b) }
func (sevens) Name(b []byte) { clear(b[copy(b, "seven"):]) }

func TestRedactedRequestsNameTheirProtocolAndNobodyElse(t *testing.T) {
	for _, test := range requests {
		safe := test.request
		safe.Data = make([]byte, len(safe.Data))
		RedactRequest(test.request, safe.Data, sevens{})
		fields := joined(RequestFields(safe))
		if Service(safe) != test.service || slices.ContainsFunc([]string{"192.0.2", "2001:db8", "0002c903", "private data"}, func(s string) bool { return strings.Contains(fields, s) }) {
			t.Errorf("%s becomes %s: %s", test.service, Service(safe), fields)
		}
	}
}

func TestRedactedRefusalsKeepOnlyTheirCodes(t *testing.T) {
	for _, test := range refusals {
		data, out := padded(148, test.data), make([]byte, 148)
		want := Refused(test.request, data)
		RedactRefusal(test.request, data, out)
		got := Refused(test.request, out)
		if want.Known && got != want || !want.Known && got != want && got.Words != `"removed"` || strings.HasPrefix(got.Words, "hex") {
			t.Errorf("%q becomes %q", want.Words, got.Words)
		}
	}
}

func TestRedactedOpeningsKeepOnlyTheRefusal(t *testing.T) {
	const private = "c7c7c7c7"
	connect := padded(nvmeCommandLen+nvmeConnectDataLen, "7f400500 01000000"+private)
	copy(connect[nvmeCommandLen+nvmeSubsystemAt:], "nqn.\xc7\xc7")
	call := padded(64, "00000009 00000001 00000020 00000000"+private)
	for _, test := range []struct {
		protocol    OpeningProtocol
		ask, answer []byte
		written     bool
	}{
		{nvmeConnect, connect, padded(16, "00010100"+private+private+"0500 0483"), false},
		{iscsiLogin, padded(76, private), padded(76, "10000000"+strings.Repeat(private, 6)+"23000000"+strings.Repeat(private, 8)+"0203"), false},
		{rpcCalls, call, padded(48, "00000009 00000001 00000020 00000000 00000000 00000000 00000000 00000009 00000001 00000001 00000001 00000001"), false},
		{rpcCalls, call, padded(24, "00000009 00000001 00000001 00000001 00000005"+private), true},
		{rpcCalls, call, padded(80, "00000009 00000001 00000020 00000000 00000000 00000000 00000001 00000001"+strings.Repeat(private, 4)+
			"00000009 00000001 00000000 00000006 00000004"+private+"00000002"), false},
	} {
		denial := func(ask, answer []byte) string {
			o := Opening{Protocol: test.protocol}
			o.Ask(ask)
			d, _ := o.Answer(answer, test.written)
			return d.Reason
		}
		redactor, ask, answer := OpeningRedactor{Protocol: test.protocol}, make([]byte, len(test.ask)), make([]byte, len(test.answer))
		redactor.Ask(test.ask, ask, true, sevens{})
		redactor.Answer(test.answer, answer, test.written)
		if got, want := denial(ask, answer), denial(test.ask, test.answer); got != want || want == "" || slices.Contains(slices.Concat(ask, answer), 0xc7) {
			t.Errorf("%q becomes %q, with %x and %x", want, got, trimZeros(ask), answer)
		}
	}
}
