package record

import (
	"io"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// Route is the result of route.
type Route struct {
	Schema int `json:"schema"`
	route
}

type route struct {
	From    node          `json:"from"`
	To      node          `json:"to"`
	Outcome flow.Delivery `json:"outcome"`
	Hops    []hop         `json:"hops"`
	End     *socket       `json:"end"`
	Text    string        `json:"text"`
}

type hop struct {
	node
	In    uint8              `json:"in_port"`
	Out   *uint8             `json:"out_port"`
	Frame *pcaps.FrameNumber `json:"frame"`
}

// NewRoute makes the record of a route.
func NewRoute(r *flow.Route) Route {
	hops := convert(r.Hops, func(h *flow.Hop) hop {
		out := hop{node: newNode(&h.Switch), In: h.In, Frame: nonZero(h.Entry.Frame)}
		if h.Entry.Seen() {
			out.Out = &h.Out
		}
		return out
	})
	return Route{Schema, route{newNode(&r.From), newNode(&r.To), r.Outcome, hops, newSocket(r.End), report.RouteEnding(r)}}
}

// WriteNDJSON writes the route as one line.
func (r Route) WriteNDJSON(w io.Writer) error { return WriteLines(w, "route", r.route) }

// WriteCSV writes a row for each hop.
func (r Route) WriteCSV(w io.Writer) error {
	c := NewCSVWriter(w, "guid", "name", "lid", "in_port", "out_port", "frame", "outcome")
	for _, h := range r.Hops {
		c.addValues(optional(h.GUID), h.Name, optional(h.LID), h.In, optional(h.Out), optional(h.Frame), r.Outcome)
	}
	return c.Close()
}
