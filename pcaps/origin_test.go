package pcaps_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func framesWithOrigins(t *testing.T) (frames []pcaps.Frame, file []byte) {
	at := time.Unix(1700000000, 0).UTC()
	port := pcaps.Origin{Point: 2, Subnet: 1, Synthetic: true, Details: &pcaps.Details{Interface: "mlx5_1:1"}}
	sent, received := port, port
	sent.Direction, sent.Details = pcaps.Outbound, &pcaps.Details{Interface: "mlx5_1:1", Process: "my job", PID: 42}
	received.Direction = pcaps.Inbound
	for _, origin := range []pcaps.Origin{{}, sent, received} {
		frames = append(frames, pcaps.Frame{Time: at, LinkType: pcaps.LinkEthernet, Data: make([]byte, 60), WireLength: 60, Origin: origin})
	}
	frames = append(frames,
		pcaps.Event{Kind: pcaps.LIDChange, LID: 23, SMLID: 1}.Frame(at, port),
		pcaps.Event{Kind: pcaps.SendFailed, Class: 3, TID: 1<<63 + 1, Status: pcaps.SendTimedOut, Timeout: time.Second}.Frame(at, port))
	var b bytes.Buffer
	w := pcaps.NewWriter(&b)
	for i := range frames {
		frames[i].Number = pcaps.FrameNumber(i + 1)
		check(t, w.Write(&frames[i]))
	}
	check(t, w.Flush())
	return frames, b.Bytes()
}

func TestOriginsAreStored(t *testing.T) {
	want, file := framesWithOrigins(t)
	var got []pcaps.Frame
	_, err := pcaps.Each(must(pcaps.NewReader(bytes.NewReader(file))), func(f *pcaps.Frame) bool {
		got = append(got, *f)
		got[len(got)-1].Data = slices.Clone(f.Data)
		return true
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v, -written +read:\n%s", err, diff)
	}
}

func TestWiresharkShowsOrigins(t *testing.T) {
	_, file := framesWithOrigins(t)
	tshark := exec.Command(testenv.Program(t, "tshark"), "-r", "-", "-T", "fields", "-e", "frame.interface_name",
		"-e", "frame.packet_flags_direction", "-e", "frame.comment", "-e", "json.value.string")
	tshark.Stdin = bytes.NewReader(file)
	out := string(must(tshark.Output()))
	for _, want := range []string{"mlx5_1:1\t0x00000002\tsent by pid 42 my job\t", "mlx5_1:1\t0x00000001\t\t", "mlx5_1:1 has a new LID (LID 23"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}
