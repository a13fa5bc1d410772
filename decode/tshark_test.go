package decode_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"net/netip"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// tshark returns the first value of some fields in each frame.
func tshark(t *testing.T, s *scenario.Capture, fields ...string) (frames []map[string]string) {
	t.Helper()
	args := []string{"-n", "-r", s.File(t), "-T", "fields", "-E", "occurrence=f"}
	for _, name := range fields {
		args = append(args, "-e", name)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.Program(t, "tshark"), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("tshark: %v\n%s", err, &stderr)
	}
	for line := range strings.Lines(string(out)) {
		values := map[string]string{}
		for i, value := range strings.Split(strings.TrimRight(line, "\r\n"), "\t") {
			values[fields[i]] = value
		}
		frames = append(frames, values)
	}
	if len(frames) != len(s.Frames) {
		t.Fatalf("tshark lists %d frames of %d", len(frames), len(s.Frames))
	}
	return frames
}

// fromTshark puts a value that tshark printed into the form that canonical gives.
func fromTshark(value string, t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return strings.ReplaceAll(value, ":", "")
	case reflect.Array, reflect.Struct:
		if ip, err := netip.ParseAddr(value); err == nil {
			return hex.EncodeToString(ip.AsSlice())
		}
		return strings.ReplaceAll(value, ":", "")
	default:
		if n, err := strconv.ParseUint(strings.NewReplacer("True", "1", "False", "0").Replace(value), 0, 64); err == nil {
			return fmt.Sprint(n)
		}
	}
	return value
}

// addOneOfEachKind adds the first frame of each kind of packet in each sample.
func addOneOfEachKind(t *testing.T, s *scenario.Capture) {
	seen := map[string]bool{}
	eachSampleFrame(t, func(sample string, f *pcaps.Frame, p *decode.Packet) {
		kind := fmt.Sprint(sample, p.BTH.Opcode)
		if p.Content == decode.ContentMAD {
			kind += p.MAD.Name()
		}
		if p.Content >= decode.ContentData && len(f.Data) == f.WireLength && !seen[kind] {
			seen[kind] = true
			s.Add(f.LinkType, slices.Clone(f.Data))
		}
	})
}

// addRandomAttributes sends every message and record with random values, which samples lack.
func addRandomAttributes(s *scenario.Capture) {
	a, b, r := s.Port(3, 0x31), s.Port(4, 0x41), seeded()
	a.GRH = true
	for _, f := range formats {
		for _, class := range []decode.Class{decode.ClassSubnet, decode.ClassSA, decode.ClassPerf, decode.ClassCM} {
			for attribute := range decode.Attribute(0x100) {
				for i := 0; i < 8 && attribute.LayerType(class) == f.layer; i++ {
					method := map[decode.Class]decode.Method{decode.ClassCM: decode.MethodSend}[class]
					e := a.Ask(b, class, max(method, decode.MethodSet), attribute, gopacket.Payload(f.random(r)))
					e.MKey, e.SA.SMKey, e.SA.ComponentMask = decode.Secret(r.Uint64()), decode.Secret(r.Uint64()), decode.ComponentMask(r.Uint64())
					e.Request()
				}
			}
		}
	}
}

func TestFieldsAgreeWithTshark(t *testing.T) {
	s := scenario.New()
	addRandomAttributes(s)
	addOneOfEachKind(t, s)
	compared := map[string]int{}
	for _, f := range formats {
		for _, e := range f.entries() {
			compared[e.tshark] = 0
		}
	}
	delete(compared, "")
	wrong := map[string]bool{}
	for i, theirs := range tshark(t, s, slices.Collect(maps.Keys(compared))...) {
		frame := &s.Frames[i]
		for _, layer := range gopacket.NewPacket(frame.Data, layers.LinkType(frame.LinkType), gopacket.Default).Layers() {
			for _, f := range formats {
				if !f.describes(layer) {
					continue
				}
				for _, e := range f.entries() {
					if theirs[e.tshark] == "" {
						continue
					}
					compared[e.tshark]++
					v, name := e.in(layer), fmt.Sprint(f.layer, ".", e.name)
					if v.Kind() == reflect.Array && v.Type().Name() == "" && v.Type().Elem() != reflect.TypeFor[decode.Secret]() {
						v = v.Index(0) // tshark gives the first entry of a list
					}
					if got, want := canonical(v), fromTshark(theirs[e.tshark], v.Type()); got != want && !wrong[name] {
						wrong[name] = true
						t.Errorf("frame %d: %s is %s, but tshark's %s is %s", frame.Number, name, got, e.tshark, want)
					}
				}
			}
		}
	}
	for name, n := range compared {
		if n == 0 {
			t.Errorf("no frame has %s", name)
		}
	}
}

func TestFramingsAgreeWithTshark(t *testing.T) {
	s := scenario.New()
	var names []string
	for _, f := range framings() {
		if !f.unknownToTshark {
			s.Add(f.linkType, f.data)
			names = append(names, f.name)
		}
	}
	const tid = "infiniband.mad.transactionid"
	for i, theirs := range tshark(t, s, tid) {
		if theirs[tid] != framedTID.String() {
			t.Errorf("%s: tshark finds TID %q", names[i], theirs[tid])
		}
	}
}
