package rules

import (
	"fmt"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

var roceMismatch = &check.Rule{
	Name:        "roce-mismatch",
	Severity:    flow.Note,
	Summary:     "One host sends RoCE v1 and another RoCE v2.",
	Explanation: "The two versions cannot talk to each other. The GID index that a program or RDMA-CM picks decides the version.",
	Advice:      "Give both ends a GID of the same type.",
	Events:      []check.Handler{check.On(roceMismatchEvent)},
	Describe:    roceMismatchWords,
}

func roceMismatchEvent(m *fact.MixedRoCE) *check.Hit {
	return &check.Hit{At: m.At, Evidence: []pcaps.FrameNumber{m.Earlier}}
}

func roceMismatchWords(g *check.Group) check.Text {
	m := check.Events[fact.MixedRoCE](g)[0]
	v1, v2 := nameIn(g.Capture, m.V1), nameIn(g.Capture, m.V2)
	w := check.Text{
		Title: "Hosts speak different RoCE versions",
		Seen:  fmt.Sprintf("%s sends RoCE v1 and %s sends RoCE v2%s (%s).", v1, v2, when(m.Direct, ", to each other"), citeAll(m.Earlier, m.At.Frame)),
		Means: "If these two are meant to talk to each other, each drops what the other sends.",
		Next:  "Pick GID indexes of one type (/sys/class/infiniband/*/ports/*/gid_attrs/types), or set default_roce_mode for RDMA-CM.",
	}
	if m.Direct {
		w.Means = "Each drops what the other sends, so no request between them is answered."
	}
	return w
}
