package extract

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/extract/anonymize"
	"github.com/madcap/madcap/internal/replay"
)

// contents is what an analysis finds in a capture, apart from the anonymizer's own reading.
type contents struct {
	summary     flow.Summary
	identifiers map[string]bool
	// bytes is the file, and then the records of its tables as they lie across the segments.
	bytes []byte
}

func (c *contents) add(b []byte) {
	const least = 3 // bytes that are not zero; with fewer it turns up anywhere
	if len(b)-bytes.Count(b, []byte{0})-bytes.Count(b, []byte{0xff}) >= least {
		c.identifiers[string(b)] = true
	}
}

func (c *contents) addIP(ip netip.Addr) {
	switch b := ip.Unmap().AsSlice(); {
	case !ip.IsValid() || ip.IsMulticast():
	case len(b) == 16:
		c.add(b[8:])
	default:
		c.add(b)
	}
}

func (c *contents) addLayer(layer decode.Layer) {
	for f := range decode.Fields(layer) {
		switch value := f.Value(layer).(type) {
		case decode.GUID, decode.Secret:
			b, _ := binary.Append(nil, binary.BigEndian, value)
			c.add(b)
		case decode.GID:
			c.addIP(value.Addr())
		case netip.Addr:
			c.addIP(value)
		case []byte:
			if strings.HasSuffix(f.Name, "Text") {
				c.add(value)
			}
		}
	}
}

func read(t *testing.T, file string) *contents {
	c := &contents{identifiers: map[string]bool{}}
	var records []byte
	analyzer, err := (&replay.Capture{Paths: []string{file}}).Analyze(flows.Options{
		OnFrame: func(step *flow.Step) {
			p := step.Packet
			for _, mac := range []decode.MAC{p.Ethernet.Src, p.Ethernet.Dst} {
				if !mac.IsMulticast() {
					c.add(mac[:])
				}
			}
			if p.Global {
				c.addIP(p.SGID.Addr())
				c.addIP(p.DGID.Addr())
			}
			if p.Content == decode.ContentMAD {
				body, _ := p.MAD.Body()
				for _, layer := range body {
					c.addLayer(layer)
				}
			}
		},
		OnFlow: func(f *flow.Flow) {
			if f.Transfer == nil {
				return
			}
			for _, raw := range f.Transfer.Records() {
				records = append(records, raw...)
				if record := f.Transfer.Attribute.NewLayer(f.Transfer.Class); record != nil && record.DecodeFromBytes(raw, gopacket.NilDecodeFeedback) == nil {
					c.addLayer(record)
				}
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	c.summary = analyzer.Summary()
	if c.bytes, err = os.ReadFile(file); err != nil {
		t.Fatal(err)
	}
	c.bytes = append(c.bytes, records...)
	return c
}

func TestAnonymousSamplesKeepTheirFindingsAndNoIdentifier(t *testing.T) {
	for _, sample := range testenv.Samples(t) {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			result, err := Anonymous(&out, &replay.Capture{Paths: []string{sample}}, anonymize.NewTable())
			if err != nil || len(result.Changed) > 0 {
				t.Fatalf("error %v; changed findings %v", err, result.Changed)
			}
			file := filepath.Join(t.TempDir(), "safe.pcapng")
			if err := os.WriteFile(file, out.Bytes(), 0o666); err != nil {
				t.Fatal(err)
			}
			before, after := read(t, sample), read(t, file)
			a, b := before.summary, after.summary
			if a.Frames != b.Frames || a.MADs != b.MADs || a.Data != b.Data || a.Copies != b.Copies || a.ICRCBad != b.ICRCBad ||
				a.ICRCChecked != b.ICRCChecked || a.Dropped != b.Dropped || !slices.Equal(a.Flows, b.Flows) {
				t.Errorf("the summary was\n%+v, and is\n%+v", a, b)
			}
			for original := range before.identifiers {
				reversed := []byte(original)
				slices.Reverse(reversed)
				if bytes.Contains(after.bytes, []byte(original)) || bytes.Contains(after.bytes, reversed) {
					t.Errorf("%x (%[1]q) is left", original)
				}
			}
		})
	}
}

func TestAnonymousReadsStayRepeatsOrNewRuns(t *testing.T) {
	const address, key = 0x7f1234567000, 0xabcdef01
	for _, step := range []uint32{0, 1} {
		s := scenario.New()
		for run := range uint32(6) {
			q := s.RoCE("192.0.2.1").Queue(s.RoCE("192.0.2.2"), 0x11, 0x12)
			q.Request(decode.OpReadRequest, &decode.RETH{Address: address, RKey: key + run*step, Length: 64})
			q.Answer(make([]byte, 64))
			s.Wait(540 * time.Millisecond)
		}
		var out bytes.Buffer
		result, err := Anonymous(&out, &replay.Capture{Paths: []string{s.File(t)}}, anonymize.NewTable())
		if err != nil || len(result.Changed) > 0 {
			t.Errorf("keys %d apart: error %v; changed findings %v", step, err, result.Changed)
		}
		if bytes.Contains(out.Bytes(), binary.BigEndian.AppendUint32(nil, key)) || bytes.Contains(out.Bytes(), binary.BigEndian.AppendUint64(nil, address)) {
			t.Errorf("keys %d apart: the address or the key is left", step)
		}
	}
}
