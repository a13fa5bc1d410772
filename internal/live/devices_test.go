package live

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/madcap/madcap/internal/live/rdmadev"
)

func TestDeviceWatch(t *testing.T) {
	const gone = -1
	for name, c := range map[string]struct {
		noData             bool
		received, captured []int
		want               []string
	}{
		"quiet":             {received: []int{5, 5, 5, 5}, captured: []int{0, 0, 0, 0}},
		"captured late":     {received: []int{0, 20, 20, 20}, captured: []int{0, 0, 41, 41}},
		"data is left out":  {noData: true, received: []int{0, 20, 40, 60}, captured: []int{0, 0, 0, 0}},
		"looped, told once": {received: []int{0, 20, 40, 60, 80}, captured: []int{9, 9, 9, 9, 9}, want: []string{"looped inside the driver"}},
		"deleted and added": {received: []int{9, gone, gone, 3, 3}, captured: []int{9, 9, 9, 9, 9}, want: []string{"rxe0 was removed", "rxe0 is back"}},
	} {
		sys := fstest.MapFS{}
		w := WatchDevices(sys, rdmadev.Target{Interface: "eth0", Ports: []rdmadev.Port{{Device: "rxe0", Number: 1}}}, !c.noData)
		var got []string
		for i, received := range c.received {
			if clear(sys); received != gone {
				const counters = "class/infiniband/rxe0/ports/1/hw_counters/"
				sys[counters+"sent_pkts"] = &fstest.MapFile{Data: fmt.Appendln(nil, i)}
				sys[counters+"rcvd_pkts"] = &fstest.MapFile{Data: fmt.Appendln(nil, received)}
			}
			got = append(got, w.check(time.Unix(int64(i), 0), uint64(c.captured[i]))...)
		}
		ok := len(got) == len(c.want)
		for i := 0; ok && i < len(got); i++ {
			ok = strings.Contains(got[i], c.want[i])
		}
		if !ok {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
