package check_test

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var portMoved = &check.Rule{
	Name:        "port-moved",
	Severity:    flow.Warning,
	Summary:     "A port has another LID.",
	Explanation: "LIDs are pinned on this cluster.",
	Advice:      "Restore the guid2lid file.",
	Events: []check.Handler{check.On(func(e *flow.LIDChange) *check.Hit {
		return &check.Hit{Subject: e.Port.GUID, At: e.New.Mark}
	})},
	Describe: func(g *check.Group) check.Text {
		e := check.Events[flow.LIDChange](g)[0]
		return check.Text{Title: e.Port.Name + " moved", Seen: fmt.Sprintf("It went from LID %d to %d.", e.Old.LID, e.New.LID)}
	},
}

// A rule on an event.
func Example_event() {
	run("ib-stale-lid.pcap.gz", portMoved)
	// Output:
	// port-moved-1374: host07 moved
	// port-moved-1378: host10 moved
	// port-moved-1388: host15 moved
}
