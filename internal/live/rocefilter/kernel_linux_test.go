package rocefilter

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/dev/testnet"
	"github.com/madcap/madcap/pcaps"
)

// captured stops the capture and returns what follows each frame's link header.
func captured(t *testing.T, live *pcaps.Live) (payloads [][]byte) {
	t.Helper()
	headerLen := map[pcaps.LinkType]int{pcaps.LinkEthernet: 14, pcaps.LinkLinuxSLL2: 20}
	var f pcaps.Frame
	err := live.Stop()
	for err == nil {
		if err = live.Next(&f, 0); err == nil {
			payloads = append(payloads, bytes.Clone(f.Data[headerLen[f.LinkType]:]))
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return payloads
}

// Tags are in line on the way out, and the outer one is taken off on the way in.
func TestInKernel(t *testing.T) {
	n := testnet.New(t)
	tunnel := n.Tunnel("tun0")
	for _, data := range []Data{KeepHeaders, DropData} {
		options := pcaps.LiveOptions{Filter: Program(data)}
		captures := make(map[string]*pcaps.Live)
		for _, name := range []string{testnet.Near, testnet.Far, pcaps.AnyInterface} {
			captures[name] = n.Capture(name, options)
		}
		want := make(map[string][][]byte)
		expect := func(p packet, payload []byte, names ...string) {
			for _, name := range names {
				if p.kept(data) > 0 {
					want[name] = append(want[name], payload[:len(payload)-len(p.bytes)+p.kept(data)])
				}
			}
		}
		for _, p := range packets() {
			for _, tags := range taggings {
				n.Send(testnet.Far, p.ethernet(tags))
				expect(p, p.ethernet(tags)[14:], testnet.Near, testnet.Far, pcaps.AnyInterface, pcaps.AnyInterface)
			}
			if p.etherType == etherTypeIPv4 || p.etherType == etherTypeIPv6 {
				if _, err := tunnel.Write(p.bytes); err != nil {
					t.Fatal(err)
				}
				expect(p, p.bytes, pcaps.AnyInterface)
			}
		}
		for name, live := range captures {
			if diff := cmp.Diff(want[name], captured(t, live), cmp.Comparer(bytes.Equal)); diff != "" {
				t.Errorf("%s, mode %d: -want +got:\n%s", name, data, diff)
			}
		}
	}
}

func TestRecordedPing(t *testing.T) {
	const roceFrames, mads = 41, 5
	n := testnet.New(t)
	for sample, neighbours := range map[string]int{"cm-rping-ipv4.pcap": 2, "cm-rping-ipv6.pcap": 0, "cm-rping-vlan.pcap": 4} {
		for data, want := range map[Data]int{KeepHeaders: roceFrames + neighbours, DropData: mads + neighbours} {
			live := n.Capture(testnet.Near, pcaps.LiveOptions{Filter: Program(data)})
			n.Replay(testenv.Sample(t, sample))
			if got := len(captured(t, live)); got != want {
				t.Errorf("%s, mode %d: %d frames, want %d", sample, data, got, want)
			}
		}
	}
}
