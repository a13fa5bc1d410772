package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestWiresharkSeesTheMergedTimesAndInterfaces(t *testing.T) {
	tshark := testenv.Program(t, "tshark")
	t.Parallel()
	merged := filepath.Join(t.TempDir(), "all.pcapng")
	madcap(t, "merge", testenv.Sample(t, "places/eight-clocks.host01.pcap.gz"), testenv.Sample(t, "places/eight-clocks.host07.pcap.gz"), "-w", merged)
	out, err := exec.Command(tshark, "-r", merged, "-Y", "infiniband.mad && frame.time_relative < 12", "-Tfields", "-e", "frame.interface_name").Output()
	must(t, err)
	if manager, host := strings.Count(string(out), "host01"), strings.Count(string(out), "host07"); manager != 960 || host != 42 {
		t.Errorf("tshark shows %d and %d MADs in the first 12 s", manager, host)
	}
}

func TestMergecapLosesNoTime(t *testing.T) {
	mergecap := testenv.Program(t, "mergecap")
	t.Parallel()
	original, converted := testenv.Sample(t, "ib-stale-lid.pcap.gz"), filepath.Join(t.TempDir(), "converted.pcapng")
	must(t, exec.Command(mergecap, "-a", "-w", converted, original, testenv.Sample(t, "cm-sidr.pcap")).Run())
	const lines = 100
	list := func(file string) string {
		return strings.Join(strings.SplitN(madcap(t, "packets", file), "\n", lines+1)[:lines], "\n")
	}
	if got, want := list(converted), list(original); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSeveralPlacesMatchTheSchemas(t *testing.T) {
	t.Parallel()
	schemas, merged := loadSchemas(t, true), filepath.Join(t.TempDir(), "all.pcapng")
	for _, run := range []string{"data-lossy", "data-nat"} {
		a, b := testenv.Sample(t, "places/"+run+".pcap.gz"), testenv.Sample(t, "places/"+run+".at-b.pcap.gz")
		madcap(t, "merge", a, b, "-w", merged)
		must(t, schemas["analyze"].Validate(parseInstance(t, madcap(t, "analyze", "--format=json", merged))))
		must(t, schemas["compare"].Validate(parseInstance(t, madcap(t, "compare", "--format=json", a, b))))
	}
}
