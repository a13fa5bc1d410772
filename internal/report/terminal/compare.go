package terminal

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/ladder"
	"github.com/madcap/madcap/internal/text"
)

// Comparison writes what two captures of one run show together.
func (s *Screen) Comparison(names [2]string, r *compare.Comparison, findings iter.Seq[flow.Finding]) {
	s.Heading(comparisonHeading(r))
	var facts []report.Field
	for side, c := range r.Captures {
		holds := fmt.Sprintf("%s: %s, %s", text.Printable(names[side]), text.Count(c.Frames, "frame"), text.Count(c.MADs, "MAD"))
		if c.Data > 0 {
			holds += ", " + text.Count(c.Data, "data packet")
		}
		facts = append(facts, report.Field{Name: compare.Side(side).String(), Value: holds})
	}
	for _, t := range r.Translations {
		facts = append(facts, report.Field{Name: "NAT", Value: fmt.Sprintf("%v in A is %v in B", t.Addresses[compare.A], t.Addresses[compare.B])})
	}
	facts = append(facts, report.Field{Name: "Clocks", Value: clocks(r.Clock)})
	if words := notJudged(r); words != "" {
		facts = append(facts, report.Field{Name: "Not judged", Value: words})
	}
	s.Fields(bodyIndent, facts)

	s.comparedLadders(r)
	s.dataCounts(r.QueuePairs())
	counts := s.findings(func(yield func(flow.Finding) bool) {
		for f := range findings {
			f.Frames = nil // Seen gives them with their capture
			if !yield(f) {
				return
			}
		}
	})
	s.Line("")
	s.Heading(report.TallyOf(counts))
}

func (s *Screen) comparedLadders(r *compare.Comparison) {
	const mostLadders = 3
	ladders := 0
	for l, rungs := range ladder.Compared(r, s.All) {
		ladders++
		if s.All || ladders <= mostLadders {
			s.Line("")
			s.ladder(l, rungs)
		}
	}
	if !s.All && ladders > mostLadders {
		s.Line("")
		s.Paragraph("", fmt.Sprintf("... and %s of hosts; --all shows them", text.Count(ladders-mostLadders, "more pair")))
	}
}

func comparisonHeading(r *compare.Comparison) string {
	if r.Captures[compare.A].Data+r.Captures[compare.B].Data == 0 {
		return fmt.Sprintf("%s in both captures, %d lost between them", text.Count(r.Shared, "MAD"), r.Fates[compare.Lost])
	}
	lost := madsAndData(r.Fates[compare.Lost], r.DataFates[compare.Lost])
	verdict := lost + " lost"
	if fates := r.DataFates; lost == "" && fates[compare.Outside]+fates[compare.Elsewhere]+fates[compare.Undecided] > 0 {
		verdict = "not all could be judged"
	} else if lost == "" {
		verdict = "none lost"
	}
	return fmt.Sprintf("%s and %s in both captures; %s", text.Count(r.Shared, "MAD"), text.Count(r.DataFates[compare.Shared], "data packet"), verdict)
}

// madsAndData leaves out a count of 0.
func madsAndData(mads, data int) string {
	var parts []string
	if mads > 0 {
		parts = append(parts, text.Count(mads, "MAD"))
	}
	if data > 0 {
		parts = append(parts, text.Count(data, "data packet"))
	}
	return text.List(parts)
}

// dataCounts writes the data packets of each queue pair by size, those on which the captures differ first.
func (s *Screen) dataCounts(all iter.Seq[*compare.QueuePair]) {
	const mostPairs = 8
	t := table{columns: columns("DATA FROM", "TO", "QP", ">BYTES", ">IN A", ">IN B", ">LOST")}
	pairs := 0
	for _, differing := range []bool{true, false} {
		for q := range all {
			if slices.ContainsFunc(q.Sizes, func(n compare.SizeCount) bool { return n.Lost > 0 || n.Held[compare.A] != n.Held[compare.B] }) != differing {
				continue
			}
			pairs++
			if s.All || pairs <= mostPairs {
				t.addQueuePair(q)
			}
		}
	}
	if pairs == 0 {
		return
	}
	s.Line("")
	s.table(t)
	if !s.All && pairs > mostPairs {
		s.Paragraph("", fmt.Sprintf("... and %s; --all shows them", text.Count(pairs-mostPairs, "more queue pair")))
	}
}

func (t *table) addQueuePair(q *compare.QueuePair) {
	for _, n := range q.Sizes {
		size := fmt.Sprint(n.Smallest)
		if n.Largest > n.Smallest {
			size += fmt.Sprint("-", n.Largest)
		}
		lost := fmt.Sprint(n.Lost)
		if n.Lost == 0 && n.Held[compare.A] != n.Held[compare.B] {
			lost = "-"
		}
		t.add(q.Direction.From.String(), q.Direction.To.String(), q.QPN.String(), size, fmt.Sprint(n.Held[compare.A]), fmt.Sprint(n.Held[compare.B]), lost)
	}
}

func clocks(c compare.Clock) string {
	way, accuracy := "ahead of", "the time in transit included"
	if c.Offset < 0 {
		way = "behind"
	}
	if c.Bounded {
		accuracy = "+/-" + text.Duration(c.Uncertainty)
	}
	return fmt.Sprintf("B's is %s %s A's (%s); corrected", text.Duration(c.Offset.Abs()), way, accuracy)
}

func notJudged(r *compare.Comparison) string {
	var parts []string
	add := func(fate compare.Fate, why string) {
		if fate == compare.Outside && max(r.Captures[compare.A].Data, r.Captures[compare.B].Data) > compare.MaxData {
			why += fmt.Sprintf(" or after the first %d data packets", compare.MaxData)
		}
		if packets := madsAndData(r.Fates[fate], r.DataFates[fate]); packets != "" {
			parts = append(parts, packets+" "+why)
		}
	}
	add(compare.Outside, "outside the time that both cover")
	add(compare.Elsewhere, "between hosts that only one capture sees")
	add(compare.Undecided, "that the network lost or a capture missed")
	return strings.Join(parts, "; ")
}
