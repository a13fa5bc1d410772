package flowlist

import (
	"fmt"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// Ends says who spoke to whom: "192.0.2.1 -> 192.0.2.2 port 4420 (NVMe-oF)".
func Ends(r *Row) string {
	ends := r.Src.String() + " -> " + r.Dst.String()
	switch c := r.Connection; {
	case c == nil:
		return ends
	case strings.HasPrefix(c.Service, "port "):
		return ends + " " + c.Service
	case c.Requested:
		return ends + " for " + c.Service
	}
	return ends + " (the request was not captured)"
}

// Process names the program that began a flow, as in "rping[412]", or is empty.
func Process(r *Row) string {
	if r.Local == nil || r.Local.PID == 0 {
		return ""
	}
	return fmt.Sprintf("%s[%d]", text.Printable(r.Local.Process), r.Local.PID)
}

// OutcomeAndProcess adds the program to Outcome, if it is known.
func OutcomeAndProcess(r *Row) string {
	if process := Process(r); process != "" {
		return Outcome(r) + ", from " + process
	}
	return Outcome(r)
}

// Outcome gives a flow's outcome with its cause: "rejected: 8 invalid service ID", "closed by client".
func Outcome(r *Row) string {
	switch c := r.Connection; {
	case r.Outcome == flow.ErrorStatus:
		return "error: " + r.Exchange.Status.Describe(r.Operation.Class)
	case c == nil || !c.Ended || r.Outcome == flow.Abandoned:
		return string(r.Outcome)
	case r.Outcome == flow.Closed:
		return "closed by " + c.EndedBy.String()
	case c.EndedBy == flow.Requester:
		return fmt.Sprintf("%s by client: %d %s", r.Outcome, c.Reason, c.ReasonText)
	default:
		return fmt.Sprintf("%s: %d %s", r.Outcome, c.Reason, c.ReasonText)
	}
}
