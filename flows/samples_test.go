package flows_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func load(t testing.TB, path string) []pcaps.Frame {
	t.Helper()
	r, err := pcaps.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var frames []pcaps.Frame
	var f pcaps.Frame
	for r.Next(&f) == nil {
		f.Data = bytes.Clone(f.Data)
		frames = append(frames, f)
	}
	return frames
}

func sample(t testing.TB, name string) []pcaps.Frame { return load(t, testenv.Sample(t, name)) }

func analyze(frames []pcaps.Frame, options flows.Options) *flows.Analyzer {
	a := flows.New(options)
	for _, f := range frames {
		f.Number = 0
		a.Add(&f)
	}
	a.Close()
	return a
}

// alarms names the rules of the findings that are at least this severe.
func alarms(a *flows.Analyzer, least flow.Severity) string {
	var names []string
	for _, f := range a.Findings() {
		if f.Severity >= least {
			names = append(names, f.Rule)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// verdicts gives the warnings and errors of each sample. They are model-labelled, from how the sample was made.
var verdicts = map[string]string{
	"cm-blackhole.pcap": "cm-unanswered", "cm-client-gives-up.pcap": "cm-unanswered", "cm-consumer-reject.pcap": "cm-rejected",
	"cm-lost-dreq.pcap": "cm-retransmit", "cm-lost-dreq.at-b.pcap": "", "cm-lost-rep.pcap": "cm-slow", "cm-lost-rep.at-b.pcap": "cm-retransmit",
	"cm-lost-rtu.pcap": "cm-retransmit", "cm-lost-rtu.at-b.pcap": "cm-retransmit", "cm-lost-rtu-early-dreq.pcap": "", "cm-lost-rtu-early-dreq.at-b.pcap": "",
	"cm-no-listener.pcap": "cm-reject-loop", "cm-reject-then-accept.pcap": "cm-reject-loop", "cm-sidr-no-listener.pcap": "cm-rejected",
	"cm-slow-accept.pcap": "cm-slow", "cm-stale-connected.pcap": "cm-stale-connection",
	"cm-rping-any.at-b.pcap": "", "cm-rping-any.sll1.pcap": "", "cm-rping-ipv4.pcap": "", "cm-rping-ipv6.pcap": "", "cm-rping-snap128.pcap": "",
	"cm-rping-vlan.pcap": "", "cm-sequential-5.pcap": "", "cm-sidr.pcap": "", "cm-ucmatose-100.pcap": "", "nvme-connect.pcap": "",

	"data-mtu-write.pcap": "path-mtu", "data-lossy.pcap.gz": "rc-loss", "data-rnr-no-retry.pcap": "rc-retries",
	"nvme-unknown-subsystem.pcap": "ulp-refused", "iser-acl-refused.pcap": "ulp-refused", "nfs-export-refused.pcap": "ulp-refused",

	"peer-reboots.pcap.gz": "cm-rejected peer-silent", "rds-both-dial.at-b.pcap": "cm-retransmit", "srp-healthy.pcap": "",

	"softib-healthy.at-2.pcap.gz": "", "softib-healthy-gateway.at-2.pcap.gz": "", "softib-lid-swap-with-sm.at-3.pcap.gz": "",
	"softib-lid-stale-sa-db-late.at-2.pcap.gz": "lid-stale", "softib-lid-stale-unowned.at-2.pcap.gz": "lid-stale neighbour-unanswered",
	"softib-cm-stale-path-reassigned.at-2.pcap.gz": "lid-stale", "softib-sm-killed.at-4.pcap.gz": "sm-absent",
	"softib-sm-hung.at-4.pcap.gz": "sa-stalled", "softib-rmpp-lost-last-ack.at-2.pcap.gz": "rmpp-retransmit",

	"rmpp-1seg.pcap": "", "rmpp-5seg.pcap": "", "rmpp-100k.pcap": "", "rmpp-two-sided.pcap": "", "rmpp-snap128.pcap": "", "rmpp-user-small-window.pcap": "",
	"rmpp-ack-storm.pcap": "rmpp-ack-storm", "rmpp-bad-ack-past-end.pcap": "rmpp-aborted rmpp-bad-ack", "rmpp-bad-first-flag.pcap": "rmpp-aborted rmpp-bad-first",
	"rmpp-bad-beyond-window.pcap": "rmpp-beyond-window rmpp-gap rmpp-retransmit", "rmpp-bad-second-before-ack.pcap": "rmpp-beyond-window rmpp-retransmit",
	"rmpp-bad-window-shrinks.pcap": "rmpp-retransmit rmpp-window-shrank", "rmpp-ipv4-acks-ignored.pcap": "rmpp-incomplete",
	"rmpp-late-first-ack.pcap": "rmpp-retransmit", "rmpp-lost-first-ack.pcap": "rmpp-retransmit", "rmpp-lost-first-ack.at-b.pcap": "rmpp-retransmit",
	"rmpp-lost-segment.pcap": "rmpp-retransmit", "rmpp-lost-segment.at-b.pcap": "rmpp-gap rmpp-retransmit", "rmpp-lost-segment-100k.pcap": "rmpp-retransmit",
	"rmpp-receiver-gone.pcap": "rmpp-incomplete", "rmpp-receiver-timeout.pcap": "rmpp-aborted", "rmpp-receiver-timeout.at-b.pcap": "rmpp-aborted",
	"rmpp-user-stop.pcap": "rmpp-aborted",

	"ib-healthy.pcap.gz": "", "ib-healthy-client.pcap.gz": "", "ib-healthy-lmc2.pcap.gz": "", "ib-healthy-restart.pcap.gz": "", "ib-lid-change.pcap.gz": "",
	"ib-reused-lid.pcap.gz": "", "ib-link-flap.pcap.gz": "", "ib-handover.pcap.gz": "", "ib-stale-lid.pcap.gz": "lid-stale", "ib-stale-sa-answer.pcap.gz": "lid-stale",
	"ib-duplicate-lid.pcap.gz": "lid-duplicate lid-stale", "ib-subnet-merge.pcap.gz": "lid-duplicate sm-conflict", "ib-failover.pcap.gz": "peer-silent",
	"ib-counters.pcap.gz": "port-errors", "ib-cable-pulled.pcap.gz": "link-changed", "ib-two-switches.pcap.gz": "switch-lost", "ib-bad-routes.pcap.gz": "route-broken",
	"ib-partitions.pcap.gz": "partition-denied", "ib-multicast.pcap.gz": "link-degraded mad-status", "ib-morning.pcap.gz": "", "ib-evening.pcap.gz": "link-degraded",
	"ib-lossy-link.pcap.gz": "mad-retry mad-unanswered sweep-slow", constructedSample: "lid-stale",
}

func TestSamplesGetTheirVerdicts(t *testing.T) {
	for _, path := range testenv.Samples(t) {
		want, known := verdicts[filepath.Base(path)]
		if got := alarms(analyze(load(t, path), flows.Options{}), flow.Warning); got != want || !known {
			t.Errorf("%s: got %q, want %q (listed: %v)", filepath.Base(path), got, want, known)
		}
	}
}

func TestFlowsOfSamples(t *testing.T) {
	for name, want := range map[string]string{
		"cm-stale-connected.pcap":    "cm-1 closed #7 0 [], cm-4 rejected #5 0 [cm-stale-connection]",
		"cm-client-gives-up.pcap":    "cm-1 abandoned #4 2 [cm-unanswered]",
		"cm-lost-rtu.pcap":           "cm-1 closed #7 2 [cm-retransmit]",
		"cm-rping-any.at-b.pcap":     "cm-1 closed #121 0 []",
		"cm-sidr.pcap":               "sidr-1 resolved #3 0 [], sidr-2 resolved #4 0 []",
		"rmpp-two-sided.pcap":        "rmpp-1 complete #8 0 [], rmpp-9 complete #104 0 [], mad-1 answered #104 0 []",
		"rmpp-receiver-timeout.pcap": "rmpp-1 aborted #39 27 [rmpp-aborted]",
	} {
		var got []string
		analyze(sample(t, name), flows.Options{OnFlow: func(f *flow.Flow) {
			got = append(got, fmt.Sprintf("%v %s #%d %d %v", f.ID, f.Outcome, f.Last.Frame, f.Retransmissions, f.Rules))
		}})
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestEditedSamplesKeepTheirVerdicts(t *testing.T) {
	for _, c := range []struct {
		name    string
		snap    int
		without []pcaps.FrameNumber
	}{
		{name: "ib-duplicate-lid.pcap.gz", snap: 256}, // the used part of each route survives
		{name: "ib-stale-lid.pcap.gz", snap: 256},
		{name: "ib-healthy-client.pcap.gz", snap: 68}, // only the MAD header does
		{name: "rmpp-receiver-gone.pcap", snap: 1000, without: []pcaps.FrameNumber{21}},
	} {
		s := (&scenario.Capture{Frames: sample(t, c.name)}).Without(c.without...)
		s.Snap(c.snap)
		if got := alarms(analyze(s.Frames, flows.Options{}), flow.Warning); got != verdicts[c.name] {
			t.Errorf("%+v: got %q, want %q", c, got, verdicts[c.name])
		}
	}
}

func TestAnAnswerJustBeforeItsRequestIsOneFlow(t *testing.T) {
	s := scenario.New()
	e := s.Port(2, 0x21).Ask(s.Port(4, 0x41), decode.ClassPerf, decode.MethodGet, 0x12)
	e.Answer()
	e.Request()
	if got := analyze(s.Frames, flows.Options{}).Summary().Flows; len(got) != 1 || got[0].Outcome != flow.Answered {
		t.Errorf("got %+v", got)
	}
}
