package terminal

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

func TestAddressesStayWhole(t *testing.T) {
	addresses := []string{"ff12:401b:ffff::ffff:ffff", "fec0:1111:2222:3333:2:c903:40:71", "0x0002c90300400071"}
	for room := 20; room <= DefaultWidth; room += 3 {
		var out strings.Builder
		s := Screen{Out: &out, Width: room}
		s.Table(&flow.Table{Columns: []string{"A", "B", "C"}, Rows: [][]string{{"group " + addresses[0], "(" + addresses[1] + "),", "GUID=" + addresses[2]}}})
		s.Paragraph("    ", "Primary.RemoteGID="+strings.Join(addresses, "/"))
		for _, address := range addresses {
			if strings.Count(out.String(), address) != 2 {
				t.Fatalf("%s is broken at %d columns:\n%s", address, room, &out)
			}
		}
	}
}

func TestNamesStandBesideGIDs(t *testing.T) {
	s := Screen{PortName: func(guid decode.GUID) string { return map[decode.GUID]string{0x71: "host07"}[guid] }}
	for text, want := range map[string]string{
		"from fe80::71 to fe80::72": "from fe80::71 (host07) to fe80::72", "LID 4 (fe80::71)": "LID 4 (fe80::71, host07)",
		"host07 (fe80::71)": "", "run `saquery --dgid fe80::71`": "", "group ff12::71": "",
	} {
		if got := s.withNames(text); got != want && (want != "" || got != text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}
