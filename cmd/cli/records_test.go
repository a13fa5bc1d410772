package cli

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

// tablesOf has an SA table of each attribute, and returns the frames that ask for them.
func tablesOf(t *testing.T, attributes ...decode.Attribute) (file string, requests []string) {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(2, 0x21)
	record := gopacket.Payload(bytes.Repeat([]byte{0, 1, 2, 3}, 44))
	for _, attribute := range attributes {
		query := host.AskSA(sm, decode.MethodGetTable, attribute, 0)
		requests = append(requests, fmt.Sprint(query.Request()))
		query.Table(record, record).Complete()
	}
	return s.File(t), requests
}

func TestEveryCommandOnATableOfEveryAttribute(t *testing.T) {
	attributes := []decode.Attribute{0xff00, 0xffff}
	for id := range decode.Attribute(0x100) {
		attributes = append(attributes, id)
	}
	file, _ := tablesOf(t, attributes...)
	twin, _ := tablesOf(t, attributes...)
	madcap(t, "fabric", "--format=dot", file)
	for _, format := range []string{"table", "json", "ndjson", "csv"} {
		for _, args := range [][]string{{"analyze"}, {"flows", "--all"}, {"fabric"}, {"packets"}, {"compare", twin}} {
			madcap(t, append(args, "--format="+format, file)...)
		}
	}
	madcap(t, "packets", "-v", file)
	madcap(t, "packets", "-v", "--format=json", file)

	// These give the records of one table, or of the first few.
	out := filepath.Join(t.TempDir(), "out")
	for _, attribute := range attributes {
		name := attribute.Name(decode.ClassSA)
		if strings.HasPrefix(name, "0x") && attribute != 0 && attribute != 0xffff {
			continue // all that have no name go the same way
		}
		file, requests := tablesOf(t, attribute)
		for _, args := range [][]string{{"show", file, requests[0]}, {"show", "--format=json", file, requests[0]}, {"analyze", "--format=html", file}} {
			if !strings.Contains(madcap(t, args...), name+"s") {
				t.Errorf("madcap %v lists no %ss", args, name)
			}
		}
		madcap(t, "extract", file, requests[0], "-w", out)
		madcap(t, "extract", file, requests[0], "--payload", out+".bin")
	}
}
