package load

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Figures from different commits compare only while the loads stay the same.
func TestLoadsDoNotChange(t *testing.T) {
	sums := map[*Load]string{
		Sweep:   "b0e85074c93d99289226e193bf500eb95e7a95bc9783a14200f59dccfe622682",
		Storm:   "d54f4b5a613c8eba1bf5cc40357671537c271c162ccf37512d2913bd979f71e0",
		Bulk:    "5f6c7fd578af7229310c207422aa262258bc41e156a198b8a2de14f3838c4ac0",
		Silence: "0c1c54703b7194c0c7c4a7d5d604df0a123789ee5357e419774db8fd15f84539",
		Paths:   "8754bfee05e51fe117b64a357184b95d7a50fea2efd475d1ade8dcc7629ca915",
	}
	for _, l := range All() {
		file, _ := l.Bytes(t, 5000)
		if got := fmt.Sprintf("%x", sha256.Sum256(file)); got != sums[l] {
			t.Errorf("%s has the SHA-256 %s, want %s", l.Name, got, sums[l])
		}
	}
}

func TestRepetitionsAreInOrderAndSealed(t *testing.T) {
	for l, packets := range map[*Load]int{Sweep: 60_000, Storm: 5000, Bulk: 100, Silence: 100, Paths: 100, Mesh: 100, Refused: 100} {
		file, written := l.Bytes(t, packets)
		r, err := pcaps.NewReader(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		var f, last pcaps.Frame
		var p decode.Packet
		for ; r.Next(&f) == nil; last = f {
			p.Decode(&f)
			if crc, captured := p.ICRC(); !captured || crc != p.ComputeICRC() || f.Time.Before(last.Time) {
				t.Fatalf("%s #%d: ICRC %#x, want %#x; at %v, after %v", l.Name, f.Number, crc, p.ComputeICRC(), f.Time, last.Time)
			}
		}
		if int(last.Number) != written || written < packets {
			t.Errorf("%s: asked for %d packets, wrote %d, read %d", l.Name, packets, written, last.Number)
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for _, l := range All() {
		if _, err := l.Write(w, 10_000); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", l.Name, err)
		}
	}
}
