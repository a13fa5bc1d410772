package rules

import (
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

var roceMismatch = &check.Rule{
	Name:     "roce-mismatch",
	Severity: flow.Error,
	Summary:  "One host sends RoCE v1 and its peer RoCE v2, and their requests go unanswered.",
	Explanation: "The GID index that a program or RDMA-CM picks decides the version. Some adapters take either version, and then the " +
		"rule is quiet. Others drop what the other end sends.",
	Advice:   "Give both ends a GID of the same type.",
	Causes:   []*check.Cause{newCause(80, testVersions, describeVersions, check.Silence, check.DataSilence)},
	Describe: roceMismatchWords,
}

func testVersions(v victim) check.Verdict {
	own, _ := v.Sends(v.from.Host)
	peers, heard := v.Sends(v.to.Host)
	if own == decode.NoTransport || peers == decode.NoTransport || own == peers || haveTalked(v) {
		return impossible
	}
	c := v.connection()
	if v.FirstPeer(v.to.Host) != v.from.Host && v.Path(v.to.Host, v.from.Host) == nil && (c == nil || !c.REP.Seen()) {
		return undecided // the peer may take both versions, and use one with others
	}
	about := subject{from: v.from, to: v.to}
	if own == decode.RoCEv2 {
		about.from, about.to = v.to, v.from
	}
	return proven(about, "", heard)
}

// haveTalked reports whether the two ends are known to get past their versions.
func haveTalked(v victim) bool {
	if c := v.connection(); c != nil && (c.RTU.Seen() || c.DREQ.Seen() || c.Data != nil) {
		return true
	}
	if s := stallOf(v); s.DataTrouble != nil && s.answerLost() {
		return s.Answered || s.Since.At-s.Began.At > time.Second
	}
	if takesRequests(v) {
		return true
	}
	back := v.Path(v.to.Host, v.from.Host)
	return back != nil && back.Answers > 0
}

// takesRequests reports a peer that is silent now, but took the sender's version before: it answered a REQ, or was
// content with an acknowledgement.
func takesRequests(v victim) bool {
	if s := stallOf(v); s.DataTrouble != nil {
		out := v.Path(v.from.Host, v.to.Host)
		return out != nil && out.Answers > 0 && !s.AckLost.Seen()
	}
	c := v.connection()
	return c != nil && !c.REP.Seen() && v.wait().PeerAnswered.Seen() && v.FirstPeer(v.to.Host) == v.from.Host
}

const pickOneVersion = "Pick GID indexes of one type (/sys/class/infiniband/*/ports/*/gid_attrs/types), or set default_roce_mode for RDMA-CM."

func describeVersions(v victim) (claim, next string) {
	own, _ := v.Sends(v.from.Host)
	return fmt.Sprintf("%s does not take %v, as it sends only the other version", v.peer(), own), pickOneVersion
}

func roceMismatchWords(g *check.Group) check.Text {
	about := g.Subject.(subject)
	_, heard1 := view(g.Capture).Sends(about.from.Host)
	_, heard2 := view(g.Capture).Sends(about.to.Host)
	v1, v2 := nameIn(g.Capture, about.from), nameIn(g.Capture, about.to)
	return check.Text{
		Title:    fmt.Sprintf("%s and %s speak different RoCE versions", v1, v2),
		Seen:     sentences(fmt.Sprintf("%s sends RoCE v1 (%s) and %s sends RoCE v2 (%s), to each other.", v1, cite(heard1), v2, cite(heard2)), suffering(g)),
		Means:    "At least one of them drops the other's version.",
		Next:     pickOneVersion,
		Evidence: []pcaps.FrameNumber{heard1.Frame, heard2.Frame},
	}
}
