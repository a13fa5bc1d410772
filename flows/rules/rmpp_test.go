package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/scenario"
)

// transferLadder is a vendor request of five segments from 192.0.2.1 to 192.0.2.2.
type transferLadder struct {
	*scenario.Capture
	*scenario.Transfer
	exchange *scenario.Exchange
}

func newTransferLadder(method decode.Method) transferLadder {
	s := scenario.New()
	exchange := s.RoCE("192.0.2.1").Ask(s.RoCE("192.0.2.2"), 0x30, method, 0xff10)
	return transferLadder{s, exchange.LongRequest(make([]byte, 1000)), exchange}
}

// start sends segment 1 and its ACK.
func (l transferLadder) start() {
	l.Data(1)
	l.Ack(1, 65)
}

// finish sends the segments from one on, and the final ACK.
func (l transferLadder) finish(from int) {
	l.Burst(from, 5)
	l.Ack(5, 65)
}

func (l transferLadder) timeOut() { l.Wait(2 * time.Second) }

// transferAlarms returns the warnings and errors.
func transferAlarms(s *scenario.Capture) []flow.Finding {
	a := flows.New(flows.Options{})
	for i := range s.Frames {
		a.Add(&s.Frames[i])
	}
	a.Close()
	return slices.DeleteFunc(a.Findings(), func(f flow.Finding) bool { return f.Severity == flow.Note })
}

type transferCase struct {
	// fires and twin play the ladder with the fault and without.
	fires, twin func(l transferLadder)
	// want and wantTwin list the alarms with their first frames. says is in the words of the first.
	want, wantTwin, says string
	method               decode.Method
}

var transferCases = map[string]transferCase{
	"rmpp-beyond-window": {
		fires: func(l transferLadder) { l.Burst(1, 2); l.Ack(1, 65); l.timeOut(); l.finish(2) },
		twin:  func(l transferLadder) { l.Data(1); l.Unseen(func() { l.Ack(1, 65) }); l.finish(2) },
		want:  "rmpp-beyond-window#2 rmpp-retransmit#4", says: "192.0.2.1 sent segment 2 (#2) before any ACK",
	},
	"rmpp-bad-first": {
		fires: func(l transferLadder) { l.start(); l.Data(2, func(h *decode.RMPP) { h.First = true }) },
		twin:  func(l transferLadder) { l.Unseen(l.start); l.finish(2) },
		want:  "rmpp-bad-first#3", says: "answers ABORT 120",
	},
	"rmpp-bad-segment": {
		fires: func(l transferLadder) {
			l.start()
			l.Burst(2, 5)
			l.Data(4, func(h *decode.RMPP) { h.Segment = 6 })
		},
		twin: func(l transferLadder) { l.start(); l.finish(2) },
		want: "rmpp-bad-segment#7", says: "segment 6 (#7), though segment 5 is marked Last (#6)",
	},
	"rmpp-bad-ack": {
		fires: func(l transferLadder) {
			l.start()
			l.Burst(2, 5)
			l.Ack(9, 65)
			l.Abort(l.From, decode.RMPPSegmentTooBig)
		},
		twin: func(l transferLadder) { l.start(); l.Unseen(func() { l.Burst(2, 5) }); l.Ack(5, 65) },
		want: "rmpp-bad-ack#7 rmpp-aborted#8", says: "192.0.2.2 sent ACK 9 (#7)",
	},
	"rmpp-bad-length": {
		fires: func(l transferLadder) {
			l.Data(1, func(h *decode.RMPP) { h.LengthOrWindow = 1000 })
			l.Ack(1, 65)
			l.finish(2)
		},
		twin: func(l transferLadder) {
			l.Data(1, func(h *decode.RMPP) { h.LengthOrWindow = 0 })
			l.Ack(1, 65)
			l.finish(2)
		},
		want: "rmpp-bad-length#6", says: "makes the total 1020",
	},
	"rmpp-bad-header": {
		fires: func(l transferLadder) { l.Data(1, func(h *decode.RMPP) { h.Version = 2 }) },
		twin:  func(l transferLadder) { l.Data(1, func(h *decode.RMPP) { h.Version, h.Active = 2, false }) },
		want:  "rmpp-bad-header#1", says: "answers ABORT 125",
	},
	"rmpp-conflict": {
		fires: func(l transferLadder) { l.start(); l.Data(2); l.Payload[300]++; l.timeOut(); l.finish(2) },
		twin:  func(l transferLadder) { l.Complete(); l.Payload[0]++; l.timeOut(); l.Complete() },
		want:  "rmpp-conflict#4 rmpp-retransmit#4", says: "segment 2 twice with different contents (#3, #4)",
	},
	"rmpp-window-shrank": {
		fires: func(l transferLadder) { l.start(); l.Burst(2, 5); l.Ack(5, 10) },
		twin: func(l transferLadder) {
			l.Data(1)
			l.Ack(1, 2)
			l.Data(2)
			l.Ack(2, 65)
			l.Ack(1, 2)
			l.finish(3)
		},
		want: "rmpp-window-shrank#7", says: "after it had granted up to 65 (#2)",
	},
	"rmpp-gap": {
		fires: func(l transferLadder) { l.start(); l.Data(3); l.Data(2); l.finish(4) },
		twin:  func(l transferLadder) { l.start(); l.Unseen(func() { l.Data(2) }); l.finish(3) },
		want:  "rmpp-gap#3", says: "reordered on the way",
	},
	"rmpp-retransmit": {
		fires: func(l transferLadder) { l.start(); l.Burst(2, 5); l.timeOut(); l.finish(2); l.Ack(5, 65) },
		twin:  func(l transferLadder) { l.start(); l.Copy(l.Data(2)); l.finish(3) },
		want:  "rmpp-retransmit#7", says: "Segment 4 was likely lost between the capture point and 192.0.2.2: 1 repeated ACK",
	},
	"rmpp-aborted": {
		fires: func(l transferLadder) {
			l.Data(1)
			l.timeOut()
			l.start()
			l.Wait(38 * time.Second)
			l.Abort(l.To, decode.RMPPTimeTooLong)
		},
		twin: func(l transferLadder) { l.start(); l.Wait(38 * time.Second); l.finish(2) },
		want: "rmpp-aborted#4", says: "192.0.2.2 sent ABORT 118, total time too long (#4)",
	},
	"rmpp-incomplete": {
		fires: func(l transferLadder) { l.Data(1); l.timeOut(); l.Data(1); l.timeOut(); l.Data(1) },
		twin: func(l transferLadder) {
			for range 3 {
				l.Data(1)
				l.timeOut()
			}
			l.Complete()
		},
		want: "rmpp-incomplete#2", wantTwin: "rmpp-retransmit#2", says: "It has cost 4.000 s",
	},
	"rmpp-ack-storm": {
		method: decode.MethodSet,
		fires: func(l transferLadder) {
			l.Complete()
			l.Turn(1)
			echo := l.exchange.LongAnswer(nil)
			echo.MAD.Status = decode.StatusUnsupportedAttribute
			for range 20 {
				echo.Turn(1)
				l.Turn(1)
			}
		},
		twin: func(l transferLadder) {
			l.Complete()
			for range 4 {
				l.Turn(1)
				l.Ack(5, 65)
			}
			l.exchange.LongAnswer(make([]byte, 1000)).Complete()
		},
		want: "rmpp-ack-storm#9", says: "not registered the method Get",
	},
}

func TestRMPPRules(t *testing.T) {
	for _, rule := range rules.All() {
		if !strings.HasPrefix(rule.Name, "rmpp-") {
			continue
		}
		t.Run(rule.Name, func(t *testing.T) {
			c, ok := transferCases[rule.Name]
			if !ok {
				t.Fatal("has no case")
			}
			if c.method == 0 {
				c.method = decode.MethodSend
			}
			check := func(play func(transferLadder), want string) []flow.Finding {
				l := newTransferLadder(c.method)
				play(l)
				alarms := transferAlarms(l.Capture)
				var got []string
				for _, f := range alarms {
					got = append(got, fmt.Sprintf("%s#%d", f.Rule, f.Frames[0]))
				}
				if strings.Join(got, " ") != want {
					t.Fatalf("got %q, want %q", got, want)
				}
				return alarms
			}
			check(c.twin, c.wantTwin)
			f := check(c.fires, c.want)[0]
			if all := f.Seen + " " + f.Means + " " + f.Next; !strings.Contains(all, c.says) || strings.Contains(all, "%!") || f.Next == "" {
				t.Errorf("want %q in: %s", c.says, all)
			}
		})
	}
}

func TestStalledTablesOfOneSAAreOneFinding(t *testing.T) {
	s := scenario.New()
	sa := s.Port(1, 0x1001)
	for lid := range decode.LID(3) {
		client := s.Port(10+lid, 0x2001+16*decode.GUID(lid))
		query := client.AskSA(sa, decode.MethodGetTable, decode.AttrNodeRecord, 0)
		query.Request()
		table := query.Table(sa.NodeRecord(), client.NodeRecord())
		table.Data(1)
		s.Wait(time.Second)
		table.Complete()
	}
	alarms := transferAlarms(s)
	if len(alarms) != 1 {
		t.Fatalf("got %+v", alarms)
	}
	if f := alarms[0]; f.Rule != "rmpp-retransmit" || f.Count != 3 || len(f.Table.Rows) != 3 || !strings.Contains(f.Means, "3.000 s in all") {
		t.Errorf("got %+v", f)
	}
}

func TestGoingBackOnEveryAck(t *testing.T) {
	tell(t, roce, []story{
		{"as Windows does, with nothing lost", func(n net) {
			x := n.client.Transfer(n.server, make([]byte, 216*20))
			x.Data(1)
			x.Ack(1, 17)
			x.Burst(2, 17)
			x.Ack(9, 25)
			x.Burst(10, 20)
			x.Ack(20, 25)
		}, "rmpp-retransmit note 8", says("nothing was lost")},
		{"with no ACK to prompt it", func(n net) {
			x := n.client.Transfer(n.server, make([]byte, 216*20))
			x.Data(1)
			x.Ack(1, 25)
			x.Burst(2, 9)
			x.Burst(2, 20)
			x.Ack(20, 25)
		}, "rmpp-retransmit warning 8", nil},
	})
}
