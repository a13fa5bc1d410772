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
	Explanation: "The finding says what it does hold, and who sent data to whom. RDMA data without MADs comes from connections that were made before the capture " +
		"began, or from a program that sets up its queue pairs some other way. An IPoIB interface shows no InfiniBand headers, and " +
		"traffic within one rxe device reaches no interface. iWARP has no MADs.",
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
	case c.Tap.Used:
		w.Seen = "No MAD passed the kernel at the ports that the tap watched."
		w.Means = "No program on this host connected or asked the SA meanwhile. Connections that are up send no MADs, and firmware may answer the subnet manager unseen."
		w.Next = "Start the capture before the program connects."
	case c.Frames == 0:
		w.Seen = "It holds no frames."
	case has("cut inside"):
		w.Means = "The snap length is too short to show the RDMA headers."
	case c.Data > 0:
		w.Means = "The connections were made before the capture began, or the program sets up its queue pairs some other way, as over TCP. The data was checked only for repeated requests and NAKs."
		w.Seen, w.Table = sentences(w.Seen, talks(g.Capture)), talkTable(g.Capture)
		w.Next = "Start the capture before the program connects. " + w.Next
	case has(decode.LabelIWARP):
		w.Means = "This is iWARP: RDMA over TCP, opened by MPA frames. It has no MADs, so the capture is in the right place, but madcap cannot analyze it."
		w.Next = "Open it in Wireshark, which decodes MPA, DDP and RDMAP. The iwpmd log shows port mapping."
	case view(g.Capture).AnyUnresolved():
		w.Means = "No MAD is sent until the peer's address is resolved."
		w.Next = "Start with the neighbour-unanswered finding."
	case has(decode.LabelIPoIBInterface):
		w.Means = "It was taken on an IPoIB interface, which shows IP packets but no InfiniBand headers and no MADs."
		w.Next = "Capture on the port itself, with " + liveCommand + ", or " + ibdumpCommand + " on an NVIDIA adapter."
	}
	return w
}

// senders returns the paths that carry more than responses.
func senders(capture check.Capture) []*fact.Path {
	return slices.DeleteFunc(view(capture).Paths(), func(p *fact.Path) bool { return p.Requests+p.Unreliable == 0 })
}

// reception says what came back for a path's packets.
func reception(capture check.Capture, p *fact.Path) string {
	back := view(capture).Path(p.Dst.Host, p.Src.Host)
	switch {
	case p.Requests == 0:
		return "unreliable, so never acknowledged"
	case back == nil || back.Answers+back.NAKs == 0:
		return "no acknowledgement seen"
	case back.Answers == 0:
		return "only " + text.Count(back.NAKs, "NAK")
	}
	return "acknowledged" + when(back.NAKs > 0, ", with %s", text.Count(back.NAKs, "NAK"))
}

// fewPaths is how many fit into a sentence.
const fewPaths = 2

func talks(capture check.Capture) string {
	paths := senders(capture)
	if len(paths) > fewPaths {
		return ""
	}
	var said []string
	for _, p := range paths {
		said = append(said, fmt.Sprintf("%s sent %s to %s (%s).", nameIn(capture, p.Src), text.Count(p.Requests+p.Unreliable, "packet"), nameIn(capture, p.Dst), reception(capture, p)))
	}
	return sentences(said...)
}

func talkTable(capture check.Capture) *flow.Table {
	paths := senders(capture)
	if len(paths) <= fewPaths {
		return nil
	}
	table := &flow.Table{Columns: []string{"FROM", "TO", "PACKETS", "RESPONSE"}, Omitted: max(0, len(paths)-flow.MaxFrames)}
	for _, p := range paths[:len(paths)-table.Omitted] {
		table.Rows = append(table.Rows, []string{nameOf(capture, p.Src), nameOf(capture, p.Dst), fmt.Sprint(p.Requests + p.Unreliable), reception(capture, p)})
	}
	return table
}
