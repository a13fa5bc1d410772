package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// Every two bytes of the key are the same, so any part of it shows as one of keyForms.
const repeatingKey = 0xc2e7c2e7c2e7c2e7

var keyForms = []string{"c2e7", "e7c2", "49895", "\xc2\xe7", "\xe7\xc2"}

func keyedTable(s *scenario.Capture) *scenario.Transfer {
	sm, host := s.Port(1, 0x11), s.Port(2, 0x21)
	record := &decode.PortInfoRecord{LID: 2, Port: 1, Info: *host.PortInfo(sm)}
	record.Info.MKey = repeatingKey
	query := host.AskSA(sm, decode.MethodGetTable, decode.AttrPortInfoRecord, 0)
	query.Request()
	return query.Table(slices.Repeat([]scenario.Layer{record}, 14)...)
}

// miscount sends a table whose numbers are off from one segment on, and then again from another, unless that is 0.
func miscount(from, by, again int) func(*scenario.Capture) {
	return func(s *scenario.Capture) {
		table := keyedTable(s)
		table.Burst(1, from-1)
		for n := from; n <= table.Segments(); n++ {
			table.Data(n, func(h *decode.RMPP) { h.Segment = decode.SegmentNumber(n + by) })
		}
		if again != 0 {
			s.Wait(2 * time.Second)
			table.Burst(again, table.Segments())
		}
	}
}

func keyedRequest(class decode.Class, attribute decode.Attribute, body ...scenario.Layer) func(*scenario.Capture) {
	return func(s *scenario.Capture) {
		s.Port(1, 0x11).Ask(s.Port(2, 0x21), class, decode.MethodSet, attribute, body...).Do()
	}
}

var keyStories = map[string]func(*scenario.Capture){
	"segments counted from 0": func(s *scenario.Capture) {
		table := keyedTable(s)
		for n := 1; n <= table.Segments(); n++ {
			table.Data(n, func(h *decode.RMPP) { h.Segment-- })
		}
	},
	"segments counted from 0, and a late start": func(s *scenario.Capture) {
		table := keyedTable(s)
		for n := 3; n <= table.Segments(); n++ {
			table.Data(n, func(h *decode.RMPP) { h.Segment-- })
		}
	},
	"a number is skipped":                    miscount(3, 1, 0),
	"a number is used twice":                 miscount(3, -1, 0),
	"the count starts again":                 miscount(5, -3, 0),
	"a number is skipped, then sent rightly": miscount(3, 1, 3),
	"no AttributeOffset": func(s *scenario.Capture) {
		table := keyedTable(s)
		table.Header.(*decode.SA).AttributeOffset = 0
		table.Complete()
	},
	"a wrong AttributeOffset": func(s *scenario.Capture) {
		table := keyedTable(s)
		table.Header.(*decode.SA).AttributeOffset = 10
		table.Complete()
	},
	"CC_Key":     keyedRequest(decode.ClassCongestion, 0x12, &decode.Congestion{Key: repeatingKey}, &decode.KeyInfo{Key: repeatingKey}),
	"B_Key":      keyedRequest(decode.ClassBaseboard, 0x10, &decode.ClassKey{Key: repeatingKey}, &decode.KeyInfo{Key: repeatingKey}),
	"VS_Key":     keyedRequest(0x0a, 0x0d, &decode.VendorKey{Key: repeatingKey}, &decode.KeyInfo{Key: repeatingKey}),
	"class 0x0c": keyedRequest(0x0c, 0x0d, &decode.VendorKey{}, make(gopacket.Payload, 32), &decode.KeyInfo{Key: repeatingKey}),
	"ServiceKey": keyedRequest(decode.ClassSA, decode.AttrServiceRecord, &decode.ServiceRecord{Key: [2]decode.Secret{repeatingKey, repeatingKey}}),
}

func TestKeysFailClosed(t *testing.T) {
	for name, story := range keyStories {
		s := scenario.New()
		story(s)
		file, out := s.File(t), filepath.Join(t.TempDir(), "out")
		last := fmt.Sprint(len(s.Frames))
		if !slices.ContainsFunc(s.Frames, func(f pcaps.Frame) bool { return strings.Contains(string(f.Data), keyForms[3]) }) {
			t.Fatalf("%s has no key", name)
		}
		for _, args := range [][]string{
			{"packets", "-v", file}, {"show", "--all", file, last}, {"analyze", "--format=html", file}, {"fabric", "--format=json", file},
			{"extract", file, last, "-w", out}, {"anonymize", file, "-w", out}, {"packets", "-x", file}, {"packets", "-e", strings.Join(columnNames(), ","), file},
		} {
			shown := strings.ReplaceAll(madcap(t, args...), filepath.Dir(file), "")
			written, _ := os.ReadFile(out)
			for _, form := range keyForms {
				if i := strings.Index(shown+string(written), form); i >= 0 {
					t.Errorf("%s: madcap %v gives %q", name, args, (shown + string(written))[max(0, i-60):i+len(form)])
				}
			}
		}
	}
}

func TestATableThatLostASegmentKeepsItsRecords(t *testing.T) {
	stories := map[string]func(*scenario.Capture, *scenario.Transfer){
		"on the wire": func(s *scenario.Capture, table *scenario.Transfer) {
			table.Burst(4, table.Segments())
			s.Wait(2 * time.Second)
			table.Burst(2, table.Segments())
		},
		"in the capture": func(_ *scenario.Capture, table *scenario.Transfer) { table.Burst(4, table.Segments()) },
	}
	for name, story := range stories {
		s := scenario.New()
		table := keyedTable(s)
		table.Data(1)
		table.Ack(1, 65)
		table.Data(2)
		story(s, table)
		table.Ack(table.Segments(), 65)
		file, extract, safe := s.File(t), filepath.Join(t.TempDir(), "extract"), filepath.Join(t.TempDir(), "safe")
		madcap(t, "extract", file, "-w", extract)
		madcap(t, "anonymize", file, "-w", safe)
		// The lines that tell of each record, and of each finding.
		outline := func(file string) []string {
			return regexp.MustCompile(`(?m)^ *#\d+ +2 +1 |\brmpp-[a-z]+`).FindAllString(madcap(t, "show", "--all", file, "1"), -1)
		}
		want := outline(file)
		if len(want) < 10 {
			t.Errorf("%s: show gives only %q", name, want)
		}
		for _, written := range []string{extract, safe} {
			if got := outline(written); !slices.Equal(got, want) {
				t.Errorf("%s: %s gives %q, want %q", name, filepath.Base(written), got, want)
			}
			if data, _ := os.ReadFile(written); strings.Contains(string(data), keyForms[3]) {
				t.Errorf("%s: %s has the key", name, filepath.Base(written))
			}
		}
	}
}
