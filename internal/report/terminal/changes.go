package terminal

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/internal/changes"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// Changes writes what differs between two states of a subnet.
func (s *Screen) Changes(files [2]string, r *changes.Result) {
	s.Heading(fmt.Sprintf("%s; %s and %s are in both", text.Count(len(r.Changes), "change"), text.Count(r.Ports, "port"), text.Count(r.Links, "link")))
	shown := len(r.Changes)
	if !s.All {
		shown = min(shown, mostFabricRows)
	}
	for _, c := range r.Changes[:shown] {
		s.field(bodyIndent, len(changes.LinkDown)+2, string(c.Kind), report.ChangeText(&c, s.mostMembers()))
	}
	if more := len(r.Changes) - shown; more > 0 {
		s.Paragraph(bodyIndent, fmt.Sprintf("... %d more; --all shows them", more))
	}
	if shown > 0 && !slices.ContainsFunc(r.Changes, func(c changes.Change) bool { return c.Of.Name != "" }) {
		s.Paragraph("", "A running subnet manager's sweep has no names. Give the output of ibnetdiscover with --node-name-map.")
	}
	for i, only := range r.Only {
		if len(only) > 0 {
			s.Paragraph("", fmt.Sprintf("Not compared: %s, as %s does not show that place. A capture never shows the port at which it was taken.",
				report.Members(only, s.mostMembers()), files[1-i]))
		}
	}
}
