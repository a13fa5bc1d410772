//go:build lab

package lab

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// readMADs returns the MADs of a capture that were seen at a port, or all if that is "".
func readMADs(t testing.TB, path, port string) (frames []pcaps.Frame) {
	t.Helper()
	r, err := pcaps.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var p decode.Packet
	if _, err := pcaps.Each(r, func(f *pcaps.Frame) bool {
		if p.Decode(f); p.Content == decode.ContentMAD && (port == "" || f.Origin.Interface() == port) {
			frames = append(frames, *f)
			frames[len(frames)-1].Data = slices.Clone(f.Data)
		}
		return true
	}); err != nil {
		t.Fatal(err)
	}
	return frames
}

// identity is all of a MAD's packet that the tap claims to know.
func identity(f *pcaps.Frame) string {
	var p decode.Packet
	p.Decode(f)
	ends := fmt.Sprint(p.LRH.SLID, p.LRH.DLID, p.LRH.SL)
	if p.Transport != decode.InfiniBand {
		ends = fmt.Sprint(p.SGID, p.DGID)
	}
	return fmt.Sprintf("%v %v %s %v %v %v %v %x", p.MAD.Name(), p.Transport, ends, p.BTH.PKey, p.DETH.SourceQP, p.BTH.DestQP, p.DETH.QKey, p.Payload)
}

// compareWithLink checks that the tap has each MAD of the link, and that both give the same warnings and
// errors. The tap may also have what a port sends to itself.
func compareWithLink(t *testing.T, link, tap []pcaps.Frame) {
	t.Helper()
	if len(link) == 0 {
		t.Fatal("the link has no MADs")
	}
	onLink := map[string]int{}
	for i := range link {
		onLink[identity(&link[i])]++
	}
	var shared []pcaps.Frame
	for _, f := range tap {
		if id := identity(&f); onLink[id] > 0 {
			onLink[id]--
			shared = append(shared, f)
		} else if !staysOnPort(&f) {
			t.Errorf("the link lacks %.200s", id)
		}
	}
	for id, n := range onLink {
		if n > 0 {
			t.Errorf("the tap lacks %d of %.200s", n, id)
		}
	}
	if diff := cmp.Diff(alarms(link), alarms(shared)); diff != "" {
		t.Errorf("-link +tap:\n%s", diff)
	}
}

func staysOnPort(f *pcaps.Frame) bool {
	var p decode.Packet
	p.Decode(f)
	if p.MAD.Class == decode.ClassSubnetDirected {
		return p.MAD.HopCount() == 0
	}
	return p.Transport == decode.InfiniBand && p.LRH.SLID == p.LRH.DLID
}

func alarms(frames []pcaps.Frame) (list []string) {
	a := flows.New(flows.Options{})
	for _, f := range frames {
		a.Add(&f)
	}
	a.Close()
	for _, f := range a.Findings() {
		if f.Severity > flow.Note {
			list = append(list, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Count))
		}
	}
	slices.Sort(list)
	return list
}
