package flows_test

import (
	"bytes"
	"flag"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

var update = flag.Bool("update", false, "write the constructed sample afresh")

const constructedSample = "ib-constructed-stale-path.pcapng"

// stalePath is an ordinary host's view of a peer that moves from LID 4 to 9.
func stalePath() *scenario.Capture {
	s := scenario.New()
	sa, host := s.Port(1, 0x0002c90300000011), s.Port(2, 0x0002c90300000021)
	peer, heir := s.Port(4, 0x0002c90300000041), s.Port(4, 0x0002c90300000991)
	heir.IP = netip.MustParseAddr("10.0.0.99")

	host.ARPRequest(peer.IP)
	peer.ARPReply(host)
	host.AskPath(sa, peer).Do(host.PathTo(peer))
	host.SendIP(peer)
	peer.SendIP(host)

	s.Wait(30 * time.Second)
	cached := peer.At(4)
	peer.LID = 9
	peer.ARPRequest(host.IP)
	cached.ARPRequest(host.IP) // was in flight
	for range 3 {
		s.Wait(2 * time.Second)
		host.SendIP(cached)
	}

	s.Wait(10 * time.Second)
	c := host.Dial(cached, 20049)
	c.REQ()
	c.Server = heir
	gid := heir.GID()
	c.Send(heir, decode.AttrREJ, &decode.REJ{CommIDs: decode.CommIDs{RemoteID: c.Request.LocalID}, Reason: decode.RejectInvalidGID, InfoLength: 16, Info: gid[:]})
	return s
}

func TestConstructedSampleIsCurrent(t *testing.T) {
	var want bytes.Buffer
	w := pcaps.NewWriter(&want)
	for i, f := range stalePath().Frames {
		var comments []string
		if i == 0 {
			comments = []string{"Constructed with madcap's serializers. This is not a recording."}
		}
		if err := w.Write(&f, comments...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(testenv.ModuleDir(), "pcaps", "samples", constructedSample)
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("run go test ./flows -run Constructed -update (%v)", err)
	}
}

func TestTsharkReadsTheConstructedSampleAsMeant(t *testing.T) {
	args := []string{"-n", "-r", testenv.Sample(t, constructedSample), "-T", "fields", "-E", "separator=|"}
	for _, field := range []string{
		"infiniband.lrh.slid", "infiniband.lrh.dlid", "arp.src.proto_ipv4", "ip.dst", "infiniband.pathrecord.dlid",
		"infiniband.cm.req.prim_remotelid", "infiniband.cm.req.prim_remotegid", "infiniband.cm.rej.reason", "_ws.malformed",
	} {
		args = append(args, "-e", field)
	}
	out, err := exec.Command(testenv.Program(t, "tshark"), args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	want := `2|49152|10.0.0.2||||||
4|2|10.0.0.4||||||
2|1|||0x0000||||
1|2|||0x0004||||
2|4||10.0.0.4|||||
4|2||10.0.0.2|||||
9|49152|10.0.0.4||||||
4|49152|10.0.0.4||||||
2|4||10.0.0.4|||||
2|4||10.0.0.4|||||
2|4||10.0.0.4|||||
2|4||||4|fe80::2:c903:0:41||
4|2||||||0x000c|
`
	if diff := cmp.Diff(want, string(out)); diff != "" {
		t.Error(diff)
	}
}
