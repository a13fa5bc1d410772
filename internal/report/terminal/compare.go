package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/ladder"
	"github.com/madcap/madcap/internal/text"
)

// Comparison writes what two captures of one run show together.
func (s *Screen) Comparison(names [2]string, r *compare.Result) {
	const mostLadders = 3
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

	ladders := ladder.Compared(r, s.All)
	for i, l := range ladders {
		s.Line("")
		if i == mostLadders && !s.All {
			s.Paragraph("", fmt.Sprintf("... and %s of hosts; --all shows them", text.Count(len(ladders)-i, "more pair")))
			break
		}
		s.Ladder(l)
	}
	s.dataCounts(r.Data.QueuePairs)
	findings := slices.Clone(r.Findings)
	for i := range findings {
		findings[i].Frames = nil // Seen gives them with their capture
	}
	s.Findings(findings)
	s.Line("")
	s.Heading(report.Tally(r.Findings))
}

func comparisonHeading(r *compare.Result) string {
	if r.Captures[compare.A].Data+r.Captures[compare.B].Data == 0 {
		return fmt.Sprintf("%s in both captures, %d lost between them", text.Count(r.Shared, "MAD"), len(r.Lost))
	}
	lost := madsAndData(len(r.Lost), len(r.Data.Lost))
	verdict := lost + " lost"
	if fates := r.Data.Fates; lost == "" && fates[compare.Outside]+fates[compare.Elsewhere]+fates[compare.Undecided] > 0 {
		verdict = "not all could be judged"
	} else if lost == "" {
		verdict = "none lost"
	}
	return fmt.Sprintf("%s and %s in both captures; %s", text.Count(r.Shared, "MAD"), text.Count(r.Data.Fates[compare.Shared], "data packet"), verdict)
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
func (s *Screen) dataCounts(all []*compare.QueuePair) {
	const mostPairs = 8
	if len(all) == 0 {
		return
	}
	var differing, equal []*compare.QueuePair
	for _, q := range all {
		if slices.ContainsFunc(q.Sizes, func(n compare.SizeCount) bool { return n.Lost > 0 || n.Held[compare.A] != n.Held[compare.B] }) {
			differing = append(differing, q)
		} else {
			equal = append(equal, q)
		}
	}
	shown := slices.Concat(differing, equal)
	if !s.All {
		shown = shown[:min(len(shown), mostPairs)]
	}
	t := table{columns: columns("DATA FROM", "TO", "QP", ">BYTES", ">IN A", ">IN B", ">LOST")}
	for _, q := range shown {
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
	s.Line("")
	s.table(t)
	if len(shown) < len(all) {
		s.Paragraph("", fmt.Sprintf("... and %s; --all shows them", text.Count(len(all)-len(shown), "more queue pair")))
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

func notJudged(r *compare.Result) string {
	counts := make(map[compare.Fate]int)
	for i := range r.Packets {
		counts[r.Packets[i].Fate]++
	}
	var parts []string
	add := func(fate compare.Fate, why string) {
		if fate == compare.Outside && max(r.Captures[compare.A].Data, r.Captures[compare.B].Data) > compare.MaxData {
			why += fmt.Sprintf(" or after the first %d data packets", compare.MaxData)
		}
		if packets := madsAndData(counts[fate], r.Data.Fates[fate]); packets != "" {
			parts = append(parts, packets+" "+why)
		}
	}
	add(compare.Outside, "outside the time that both cover")
	add(compare.Elsewhere, "between hosts that only one capture sees")
	add(compare.Undecided, "that the network lost or a capture missed")
	return strings.Join(parts, "; ")
}
