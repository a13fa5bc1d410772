package filter

import (
	"net/netip"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

func TestHostInEveryForm(t *testing.T) {
	f := &flow.Flow{
		Src: flow.Endpoint{LID: 1},
		Dst: flow.Endpoint{LID: 14, GUID: 0x0002c90300400071, Name: "host07 HCA-1", IP: netip.MustParseAddr("10.0.0.7")},
	}
	for typed, want := range map[string]bool{
		"14": true, "014": true, "0xe": true, "LID 14": true, "1": true, "15": false, "0": false,
		"10.0.0.7": true, "::ffff:10.0.0.7": true, "10.0.0.70": false,
		"0x0002c90300400071": true, "0002c90300400071": true, "0002:c903:0040:0071": true, "00:02:c9:03:00:40:00:71": true,
		"fe80::2:c903:40:71": true, "0x0002c90300400072": false,
		"lid=0x000e": true, "10.0.0.7@o2ib1": true, "10.0.0.7:4420": true, "host07": true, "HOST07 hca-1": true, "host0": false,
	} {
		host, err := ParseHost(typed)
		if got := (&Filter{Hosts: []Host{host}}).Flow(f); err != nil || got != want {
			t.Errorf("--host %q matches: %v, %v", typed, got, err)
		}
	}
}

func TestTimeRangeTakesFlowsThatOverlapIt(t *testing.T) {
	f := &flow.Flow{Start: time.Unix(10, 0), First: pcaps.Mark{At: 10 * time.Second}, Last: pcaps.Mark{At: 12 * time.Second}}
	for _, c := range []struct {
		since, until string
		want         bool
	}{
		{"11", "11.5", true}, {"12", "1m", true}, {"0", "10 s", true}, {"12.001", "1m", false}, {"0", "9999ms", false},
		{"1970-01-01T00:00:12Z", "1970-01-01 01:00:13+01:00", true}, {"1970-01-01T00:00:13Z", "1h", false},
	} {
		since, err1 := ParseMoment(c.since)
		until, err2 := ParseMoment(c.until)
		if got := (&Filter{Since: since, Until: until}).Flow(f); err1 != nil || err2 != nil || got != c.want {
			t.Errorf("%+v: got %v, %v, %v", c, got, err1, err2)
		}
	}
	for _, bad := range []string{"", "-1", "NaN", "1e300", "2,5", "25:00:00"} {
		if _, err := ParseMoment(bad); err == nil {
			t.Errorf("%q passes for a time", bad)
		}
	}
}

func TestClockTimesAsLogsSpellThem(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	start := time.Date(2025, 12, 31, 23, 59, 0, 0, zone)
	for typed, want := range map[string]time.Duration{
		"23:59:30.5": 30500 * time.Millisecond, "00:01": 2 * time.Minute, "23:00": -59 * time.Minute,
		"Dec 31 23:59:01": time.Second, "Jan  1 00:00:00": time.Minute, "[Thu Jan  1 00:00:00 2026]": time.Minute,
		"2026-01-01 00:00:00": time.Minute, "2026-01-01T00:00:00+0200": -59 * time.Minute, "23:00:00 UTC": time.Minute,
		"Jan  1, 2026 00:00:00.250000000": 60250 * time.Millisecond, "1767221940.000000001": 1,
	} {
		m, err := ParseMoment(typed)
		if err != nil {
			t.Fatal(err)
		}
		m.Zone = zone
		if got := m.after(start, 0); got != want {
			t.Errorf("%q lies %v after the start, want %v", typed, got, want)
		}
	}
}

func TestNumbersAsLogsSpellThem(t *testing.T) {
	for _, typed := range []string{"26", "0x1a", "0X00001A", "00001a", "1a", "qpn 26", "QPN=0x1a", " qp_num: 26"} {
		if qpn, err := ParseQPN(typed); qpn != 26 || err != nil {
			t.Errorf("%q is QPN %v, %v", typed, qpn, err)
		}
	}
	for typed, want := range map[string]bool{
		"0x0000000200001234": true, "200001234": true, "TID 0x1234": true, "1234": true, "4660": true, "8589939252": true,
		"0x0000000300001234": false, "0x2": false, "0x234": false,
	} {
		if tid, err := ParseTID(typed); err != nil || tid.matches(decode.TID(0x200001234)) != want {
			t.Errorf("--tid %q gives %v, %v", typed, tid, err)
		}
	}
}
