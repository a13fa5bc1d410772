package compare_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func warnings(result *compare.Result) string {
	var list []string
	for _, f := range result.Findings {
		if f.Severity > flow.Note {
			list = append(list, f.Rule+": "+f.Title)
		}
	}
	return strings.Join(list, "\n")
}

func TestRecordedDataFaults(t *testing.T) {
	for name, want := range map[string]string{
		"data-lossy":       "lost-in-transit: 192.0.2.1 -> 192.0.2.2: 9 of 224 data packets lost.",
		"data-mtu-read":    "lost-in-transit: 192.0.2.2 -> 192.0.2.1: 21 of 21 data packets lost, all of 1856 bytes or more.",
		"data-icrc-damage": "bad-icrc: 192.0.2.1 -> 192.0.2.2: 7 packets changed on the way.",
		"data-nat":         "bad-icrc: 192.0.2.1 -> 192.0.2.2: NAT spoils the ICRC of 5 packets.",
	} {
		a, b := load(t, "places/"+name+".pcap.gz"), load(t, "places/"+name+".at-b.pcap.gz")
		result := both(t, a, b)
		if got := warnings(result); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if translated := len(result.Translations) > 0; translated != (name == "data-nat") {
			t.Errorf("%s: translations %v", name, result.Translations)
		}
	}
}

func TestDataFates(t *testing.T) {
	write := func(q *scenario.Queue) {
		q.Request(decode.OpSendOnly)
		q.Respond(scenario.ACK)
	}
	for _, test := range []struct {
		name, fates, warning string
		play                 func(r *run, q *scenario.Queue)
	}{
		{"a send is lost and repeated", "map[shared:22 lost:1]", "1 of 12 data packets lost.", func(r *run, q *scenario.Queue) {
			r.drop(q.Request(decode.OpSendOnly))
			r.Wait(time.Second)
			q.Resend()
			q.Respond(scenario.ACK)
			r.ping()
		}},
		{"the capture misses a send", "map[shared:23 missed:1]", "", func(r *run, q *scenario.Queue) {
			r.miss(compare.B, q.Request(decode.OpSendOnly))
			q.Respond(scenario.ACK)
			write(q)
		}},
		{"a leaky capture misses a send that is repeated for another reason", "map[shared:24 missed:1 undecided:1]", "", func(r *run, q *scenario.Queue) {
			r.miss(compare.B, q.Request(decode.OpSendOnly))
			write(q)
			r.miss(compare.B, q.Request(decode.OpSendOnly))
			r.Wait(time.Second)
			q.Resend()
			q.Respond(scenario.ACK)
		}},
		{"a capture that misses its own host's packets is leaky", "map[shared:23 missed:1 undecided:1]", "", func(r *run, q *scenario.Queue) {
			r.miss(compare.B, q.Request(decode.OpSendOnly))
			r.Wait(time.Second)
			q.Resend()
			r.miss(compare.B, q.Respond(scenario.ACK))
			write(q)
		}},
		{"B has stopped", "map[shared:20 outside:2]", "", func(r *run, q *scenario.Queue) {
			r.Wait(time.Second)
			r.drop(q.Request(decode.OpSendOnly))
			r.Wait(time.Second)
			r.drop(q.Resend())
		}},
		{"nothing at all gets through, which is no matter of size", "map[shared:21 lost:3]", "3 of 13 data packets lost.", func(r *run, q *scenario.Queue) {
			r.drop(q.Request(decode.OpSendOnly, make(gopacket.Payload, 4096)))
			for range 2 {
				r.Wait(time.Second)
				r.drop(q.Resend())
			}
			r.Wait(time.Second)
			q.Respond(scenario.ACK)
		}},
	} {
		r := overRoCE()
		q := r.a.Dial(r.b, 7471).Establish().Queue(r.a)
		for range 10 {
			write(q)
		}
		test.play(r, q)
		result := r.compare(t)
		got := warnings(result)
		if fates := fmt.Sprint(result.Data.Fates); fates != test.fates || !strings.HasSuffix(got, test.warning) || (got == "") != (test.warning == "") {
			t.Errorf("%s: got %s and %q", test.name, fates, got)
		}
	}
}

func TestACaptureThatMissesDataProvesNoLostRTU(t *testing.T) {
	for _, leaky := range []bool{false, true} {
		r := overRoCE()
		c := r.a.Dial(r.b, 7471)
		c.REQ()
		c.REP()
		r.miss(compare.B, c.RTU())
		q := c.Queue(r.a)
		for i := range 3 {
			if n := q.Request(decode.OpSendOnly); leaky && i == 1 {
				r.miss(compare.B, n)
			}
		}
		c.Close(r.a)
		if got := warnings(r.compare(t)); (got == "") != leaky {
			t.Errorf("leaky %v: got %q", leaky, got)
		}
	}
}

func TestOnlyAStretchWithDataIsMarked(t *testing.T) {
	r := overRoCE()
	c := r.a.Dial(r.b, 7471).Establish()
	r.Wait(time.Second)
	c.Queue(r.a).Request(decode.OpSendOnly)
	r.Wait(time.Second)
	r.ping()
	r.Wait(time.Second)
	c.Close(r.a)
	for i, p := range r.compare(t).Packets {
		if p.AfterData != (i == 3) {
			t.Errorf("%s: AfterData is %v", p.Label(), p.AfterData)
		}
	}
}
