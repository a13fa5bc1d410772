package terminal

import (
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
)

// Route writes the way between two LIDs.
func (s *Screen) Route(r *flow.Route) {
	s.Heading(fmt.Sprintf("%s -> %s: %s", routeEnd(r.From), routeEnd(r.To), r.Outcome))
	t := table{indent: bodyIndent, columns: columns("SWITCH", ">LID", ">IN", ">OUT", "ENTRY", "GUID?")}
	for _, hop := range r.Hops {
		out, guid := fmt.Sprint(hop.Out), ""
		switch {
		case !hop.Entry.Seen():
			out = "?"
		case hop.Out == decode.NoRoute:
			out = "none"
		}
		if hop.Switch.Name != "" {
			guid = hop.Switch.GUID.String()
		}
		t.add(hop.Switch.Label(), report.LIDRange(hop.Switch.LID, 0), fmt.Sprint(hop.In), out, report.FrameSpan(hop.Entry.Frame, 0), guid)
	}
	if len(t.rows) > 0 {
		s.table(t)
	}
	s.Paragraph("", report.RouteEnding(r))
}

func routeEnd(e flow.Endpoint) string {
	if e.Label() == e.Address() {
		return e.Address()
	}
	return e.Label() + " (" + e.Address() + ")"
}
