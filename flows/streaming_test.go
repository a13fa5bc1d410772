package flows_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func TestTheReportIsTheLastStateOfTheEvents(t *testing.T) {
	for _, path := range testenv.Samples(t) {
		frames := load(t, path)
		standing := map[flow.FindingID]flow.Finding{}
		live := flows.New(flows.Options{OnFinding: func(f flow.Finding) {
			if standing[f.ID] = f; f.Withdrawn {
				delete(standing, f.ID)
			}
		}})
		for i := range frames {
			live.Advance(frames[i].Time.Add(-time.Microsecond))
			live.Add(&frames[i])
		}
		live.Advance(frames[len(frames)-1].Time.Add(time.Hour))
		live.Close()
		want := map[flow.FindingID]flow.Finding{}
		for _, f := range analyze(frames, flows.Options{}).Findings() {
			want[f.ID] = f
		}
		if diff := cmp.Diff(want, standing); diff != "" {
			t.Errorf("%s:\n%s", filepath.Base(path), diff)
		}
	}
}

func TestFindingsAreUpdatedAndReplaced(t *testing.T) {
	var events []string
	a := flows.New(flows.Options{OnFinding: func(f flow.Finding) {
		event := fmt.Sprint(f.ID, " ", f.Severity, " ", f.Count)
		if f.Withdrawn {
			event = fmt.Sprint(f.ID, " replaced by ", f.ReplacedBy)
		}
		events = append(events, event)
	}})
	for _, f := range sample(t, "cm-reject-then-accept.pcap") {
		a.Add(&f)
		a.Advance(f.Time)
	}
	want := []string{
		"cm-rejected-2 error 1", "cm-rejected-2 error 2", "cm-rejected-2 replaced by cm-reject-loop-1",
		"cm-reject-loop-1 error 3", "cm-reject-loop-1 warning 3",
	}
	if diff := cmp.Diff(want, events); diff != "" {
		t.Error(diff)
	}
}

func TestTimersFireWithNoFurtherPacket(t *testing.T) {
	var ended []flow.Outcome
	var found []string
	a := flows.New(flows.Options{
		OnFlow:    func(f *flow.Flow) { ended = append(ended, f.Outcome) },
		OnFinding: func(f flow.Finding) { found = append(found, f.Rule) },
	})
	frames := sample(t, "cm-blackhole.pcap")[:3]
	for i := range frames {
		a.Add(&frames[i])
	}
	last := frames[2].Time
	if a.Advance(last.Add(time.Minute)); ended != nil || !slices.Contains(found, "cm-unanswered") {
		t.Errorf("within the retry budget: flows %v, findings %v", ended, found)
	}
	if a.Advance(last.Add(5 * time.Minute)); !slices.Equal(ended, []flow.Outcome{flow.Unanswered}) {
		t.Errorf("after it: flows %v", ended)
	}
	if a.Close(); len(ended) != 1 {
		t.Errorf("the flow was reported %d times", len(ended))
	}
}

func TestAConnectionThatIsUpNeverExpires(t *testing.T) {
	s := scenario.New()
	c := s.RoCE("192.0.2.1").Dial(s.RoCE("192.0.2.2"), 7471).Establish()
	s.Wait(30 * 24 * time.Hour)
	c.Close(c.Server)
	var outcomes []flow.Outcome
	var last *flow.Flow
	analyze(s.Frames, flows.Options{
		OnOutcome: func(f *flow.Flow) { outcomes = append(outcomes, f.Outcome) },
		OnFlow:    func(f *flow.Flow) { last = f.Clone() },
	})
	if !slices.Equal(outcomes, []flow.Outcome{flow.Established, flow.Closed}) || last.ID.String() != "cm-1" || last.Connection.EndedBy != flow.Responder {
		t.Errorf("outcomes %v, flow %+v", outcomes, last)
	}
	if setup, _ := last.Connection.Setup(); setup != 2*s.Step || last.Dst.Port != 7471 || last.Src.QPN != c.Request.QPN || last.Dst.QPN != c.Reply.QPN {
		t.Errorf("set-up %v, ends %+v and %+v", setup, last.Src, last.Dst)
	}
}

func TestACloneStaysAsItWas(t *testing.T) {
	var unanswered *flow.Flow
	analyze(sample(t, "cm-blackhole.pcap"), flows.Options{OnOutcome: func(f *flow.Flow) { unanswered = f.Clone() }})
	if got := unanswered.Connection.Repeats[0].Count; got != 2 {
		t.Errorf("the clone from the second retry counts %d", got)
	}
}

func TestFindingsSurviveJSON(t *testing.T) {
	want := analyze(sample(t, "cm-blackhole.pcap"), flows.Options{}).Findings()
	var got []flow.Finding
	encoded, err := json.Marshal(want)
	if err := errors.Join(err, json.Unmarshal(encoded, &got)); err != nil || len(got) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestDamageKeepsWhatCameBefore(t *testing.T) {
	file, err := os.ReadFile(testenv.Sample(t, "cm-no-listener.pcap"))
	if err != nil {
		t.Fatal(err)
	}
	const fileHeader, record = 24, 338
	step := 1
	if testing.Short() {
		step = 13
	}
	for size := fileHeader + 5*record; size <= fileHeader+7*record; size += step {
		r, err := pcaps.NewReader(bytes.NewReader(file[:size]))
		if err != nil {
			t.Fatal(err)
		}
		a := flows.New(flows.Options{})
		if err := errors.Join(a.Read(r), r.Close()); err != nil {
			t.Fatal(err)
		}
		a.Close()
		frames, got := (size-fileHeader)/record, alarms(a, flow.Warning)
		if a.Summary().MADs != uint64(frames) || strings.Contains(got, "capture-damaged") != ((size-fileHeader)%record != 0) || strings.Contains(got, "cm-reject-loop") != (frames >= 6) {
			t.Fatalf("cut at %d: %d MADs, %s", size, a.Summary().MADs, got)
		}
	}
}

func TestOddAlignmentsGiveTheSameFindings(t *testing.T) {
	for _, name := range []string{"cm-stale-connected.pcap", "rmpp-lost-segment.pcap", "ib-stale-sa-answer.pcap.gz", constructedSample} {
		frames := sample(t, name)
		want := analyze(frames, flows.Options{}).Findings()
		for shift := 1; shift < 8; shift++ {
			for i := range frames {
				frames[i].Data = append(make([]byte, shift, shift+len(frames[i].Data)), frames[i].Data...)[shift:]
			}
			if diff := cmp.Diff(want, analyze(frames, flows.Options{}).Findings()); diff != "" {
				t.Errorf("%s at offset %d:\n%s", name, shift, diff)
			}
		}
	}
}
