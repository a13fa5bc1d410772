package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// net is a capture with two hosts. Scenarios add what else they need.
type net struct {
	*scenario.Capture
	client, server *scenario.Host
}

func roce() net {
	s := scenario.New()
	return net{s, s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2")}
}

func infiniBand() net {
	s := scenario.New()
	return net{s, s.Port(2, 0x0002c90300000021).Named("host02"), s.Port(4, 0x0002c90300000041).Named("host04")}
}

func (n net) dial() *scenario.Attempt { return n.client.Dial(n.server, 7471) }

// repeat sends something several times, a pause apart.
func (n net) repeat(times int, pause time.Duration, send func() pcaps.FrameNumber) {
	for i := range times {
		if i > 0 {
			n.Wait(pause)
		}
		send()
	}
}

// story is a scenario and the findings that it must give, no more and no fewer.
type story struct {
	name string
	play func(n net)
	// want lists the findings as "rule severity count", the worst first. It is empty for a quiet twin.
	want string
	// says lists what their words must contain.
	says []string
}

func analyze(s *scenario.Capture) *flows.Analyzer {
	a := flows.New(flows.Options{})
	for i := range s.Frames {
		a.Add(&s.Frames[i])
	}
	a.Close()
	return a
}

func tell(t *testing.T, fresh func() net, stories []story) {
	t.Helper()
	for _, st := range stories {
		t.Run(st.name, func(t *testing.T) {
			n := fresh()
			st.play(n)
			var got []string
			var words strings.Builder
			for _, f := range analyze(n.Capture).Findings() {
				got = append(got, fmt.Sprint(f.Rule, " ", f.Severity, " ", f.Count))
				fmt.Fprintln(&words, f.Frames, f.Title, "|", f.Seen, f.Table, f.Means, f.Unknown, f.Next)
				fmt.Fprintln(&words, f.RuledOut)
				if f.Title == "" || f.Seen == "" || f.Means == "" || f.Next == "" {
					t.Errorf("%s does not explain itself", f.Rule)
				}
			}
			t.Log(words.String())
			if got := strings.Join(got, ", "); got != st.want {
				t.Errorf("got %q, want %q", got, st.want)
			}
			for _, phrase := range st.says {
				if !strings.Contains(words.String(), phrase) {
					t.Errorf("the words lack %q", phrase)
				}
			}
			if strings.Contains(words.String(), "%!") {
				t.Error("the words hold a formatting error")
			}
		})
	}
}

func says(phrases ...string) []string { return phrases }
