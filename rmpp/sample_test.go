package rmpp_test

import (
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
	"github.com/madcap/madcap/rmpp"
)

func address(gid decode.GID, lid decode.LID) rmpp.Address {
	return rmpp.Address(crc64.Update(uint64(lid), crc64.MakeTable(crc64.ISO), gid[:]))
}

// readSample returns the MADs of the classes that may use RMPP.
func readSample(t testing.TB, name string) (all []*rmpp.Packet) {
	reader, err := pcaps.Open(testenv.Sample(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var start time.Time
	for {
		var f pcaps.Frame
		if err := reader.Next(&f); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if f.Number == 1 {
			start = f.Time
		}
		f.Data = slices.Clone(f.Data)
		var p decode.Packet
		if p.Decode(&f); p.Content == decode.ContentMAD && p.MAD.Class.UsesRMPP() {
			all = append(all, &rmpp.Packet{
				Mark: pcaps.Mark{Frame: f.Number, At: f.Time.Sub(start)}, Time: f.Time, MAD: &p.MAD,
				Src: address(p.SGID, p.LRH.SLID), Dst: address(p.DGID, p.LRH.DLID),
			})
		}
	}
}

// The digests are the start of those that the sending program printed.
func TestSamples(t *testing.T) {
	for _, c := range []struct{ name, want, digests string }{
		{"1seg", "complete", "40c0e7cf"},
		{"5seg", "complete", "2058f941"},
		{"100k", "complete", "acd93e8c"},
		{"two-sided", "complete, complete", "3a035f0ad2c438a9"},
		{"snap128", "complete", ""},
		{"user-small-window", "complete", "85a30366"},
		{"user-stop", "stopped", ""},
		{"late-first-ack", "complete resent=1", "42e70483"},
		{"lost-first-ack", "complete resent=1", "3bf00d5e"},
		{"lost-first-ack.at-b", "complete resent=1", "3bf00d5e"},
		{"lost-segment", "complete resent=8", "ea203517"},
		{"lost-segment.at-b", "complete resent=7 gap#6", "ea203517"},
		{"lost-segment-100k", "complete resent=64", "ee0e839d"},
		{"ipv4-acks-ignored", "incomplete resent=3", ""},
		{"receiver-gone", "incomplete resent=27", "f85e02ab"},
		{"receiver-timeout", "aborted resent=27", "6c8effde"},
		{"receiver-timeout.at-b", "aborted resent=6", ""},
		{"ack-storm", "complete ack-storm#11, pending", "3a035f0a"},
		{"bad-ack-past-end", "aborted bad-ack#7", "05131a90"},
		{"bad-beyond-window", "complete resent=1 gap#3 beyond-window#3", "84b3347a"},
		{"bad-first-flag", "aborted bad-first#3", ""},
		{"bad-second-before-ack", "complete resent=1 beyond-window#2", "80071d84"},
		{"bad-window-shrinks", "complete resent=4 window-shrank#7", "05131a90"},
	} {
		var results []result
		var digests string
		r := rmpp.New(rmpp.Options{OnEnd: func(t *rmpp.Transfer) {
			results = append(results, result{Transfer: t})
			if _, sum, ok := t.Digest(); ok {
				digests += fmt.Sprintf("%x", sum[:4])
			}
		}})
		for _, p := range readSample(t, "rmpp-"+c.name+".pcap") {
			r.Add(p)
		}
		if r.Close(); verdict(results) != c.want || digests != c.digests {
			t.Errorf("%s: got %s %q, want %s %q", c.name, verdict(results), digests, c.want, c.digests)
		}
	}
}

func TestTablesFromOpenSM(t *testing.T) {
	var counts []int
	for _, r := range reassemble(readSample(t, "ib-healthy.pcap.gz")) {
		count, _ := r.RecordCount()
		if got := verdict([]result{r}); got != "complete" || count != len(r.records) {
			t.Errorf("#%d: %s, %d of %d records", r.First.Frame, got, len(r.records), count)
		}
		counts = append(counts, count)
	}
	if slices.Sort(counts); !slices.Equal(counts, []int{0, 1, 1, 1, 1, 1, 23, 50, 71}) {
		t.Errorf("tables of %v records", counts)
	}
}

func TestAnyViewOfASample(t *testing.T) {
	healthy := []string{"rmpp-1seg.pcap", "rmpp-100k.pcap", "rmpp-two-sided.pcap", "rmpp-snap128.pcap", "rmpp-user-small-window.pcap", "ib-healthy.pcap.gz"}
	lossy := []string{"rmpp-late-first-ack.pcap", "rmpp-lost-first-ack.at-b.pcap", "rmpp-lost-segment.at-b.pcap", "rmpp-lost-segment-100k.pcap", "rmpp-receiver-timeout.pcap"}
	for _, name := range slices.Concat(healthy, lossy) {
		all := readSample(t, name)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			kept := drawWitness(t, all)
			results := reassemble(kept)
			for _, r := range results {
				if hasError(results) || slices.Contains(healthy, name) && len(r.Violations)+r.Retransmissions > 0 {
					t.Fatalf("%s from frames %v", verdict(results), frameNumbers(kept))
				}
			}
		}))
	}
}
