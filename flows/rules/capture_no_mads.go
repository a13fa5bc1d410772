package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
)

var captureNoMADs = &check.Rule{
	Name:     "capture-no-mads",
	Severity: flow.Note,
	Summary:  "The capture holds no management traffic.",
	Explanation: "The finding says what it does hold. RDMA data without MADs comes from connections that were made before the capture " +
		"began, or from a program that sets up its queue pairs some other way. An IPoIB interface shows no InfiniBand headers, and " +
		"traffic within one rxe device reaches no interface.",
	Advice:   "Start the capture before the connection is made, on the RDMA port itself.",
	Events:   []check.Handler{check.On(captureNoMADsEvent)},
	Describe: captureNoMADsWords,
}

func captureNoMADsEvent(c *fact.Contents) *check.Hit {
	if c.MADs > 0 {
		return nil
	}
	return &check.Hit{}
}

func captureNoMADsWords(g *check.Group) check.Text {
	c := check.Events[fact.Contents](g)[0]
	var kinds []string
	if c.Data > 0 {
		kinds = append(kinds, fmt.Sprintf("%d RDMA data", c.Data))
	}
	labels := slices.Concat(c.OtherKinds, c.UndecodedKinds)
	for _, kind := range labels {
		kinds = append(kinds, fmt.Sprint(kind.Frames, " ", kind.Name))
	}
	has := func(label string) bool {
		return slices.ContainsFunc(labels, func(c flow.Count) bool { return strings.Contains(c.Name, label) })
	}
	w := check.Text{
		Title: "The capture holds no management traffic",
		Seen:  fmt.Sprintf("%s and no MAD: %s.", text.Count(c.Frames, "frame"), text.List(kinds)),
		Means: "It was likely taken on the wrong interface, or on an adapter whose RDMA traffic bypasses the kernel. Traffic within one rxe device reaches no interface.",
		Next:  betterCapture(g),
	}
	switch {
	case c.Frames == 0:
		w.Seen = "It holds no frames."
	case has("cut inside"):
		w.Means = "The snap length is too short to show the RDMA headers."
	case c.Data > 0:
		w.Means = "The connections were made before the capture began, or the program sets up its queue pairs some other way, as over TCP. The data was checked only for repeated requests and NAKs."
		w.Next = "Start the capture before the program connects. " + w.Next
	case has(decode.LabelIPoIBInterface):
		w.Means = "It was taken on an IPoIB interface, which shows IP packets but no InfiniBand headers and no MADs."
		w.Next = "Capture on the port itself, with " + ibdumpCommand + "."
	}
	return w
}
