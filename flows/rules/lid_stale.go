package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var lidStale = &check.Rule{
	Name:     "lid-stale",
	Severity: flow.Error,
	Summary:  "A packet, REQ path or SA answer provably uses a port's old LID.",
	Explanation: "Either no port holds the LID any more, or the packet names the port that it is meant for. Packets get 1 s of grace after " +
		"the change; an SA answer gets none if it was asked for after the port confirmed the change. SA requests that keep going to " +
		"the old master's LID count too. Linux caches a peer's path until one of its own port's events, so it does not recover by itself.",
	Advice:   "Make the sender resolve the path again, and keep LIDs stable with the subnet manager's guid2lid cache.",
	Replaces: []string{"mad-unanswered", "cm-unanswered"},
	Kinds:    requests,
	// The event counts the packets. A flow only adds itself, so that it is not reported as unanswered too.
	Flow:     lidStaleHit,
	Events:   []check.Handler{check.On(lidStaleEvent)},
	Describe: staleWords,
}

func lidStaleHit(c *check.Case) *check.Hit {
	if !facts(c).Stale.Proven() {
		return nil
	}
	return &check.Hit{Victim: true, Subject: staleSubject(facts(c).Stale), At: pcaps.Mark{Frame: max(c.First.Frame, facts(c).Stale.Uses.First.Frame), At: max(c.First.At, facts(c).Stale.Uses.First.At)}}
}

func lidStaleEvent(s *fact.StaleLID) *check.Hit {
	if !s.Proven() {
		return nil
	}
	return &check.Hit{
		Subject: staleSubject(s), At: s.Uses.First, Frames: s.Uses.Frames, Count: s.Uses.Count, Order: uint64(s.LID),
		Evidence: append(bindingFrames(s.Old, s.New), s.Asked.Frame, s.Refused.Frame),
	}
}

func staleSubject(s *fact.StaleLID) subject {
	switch s.Form {
	case fact.StaleAnswer:
		return subject{from: s.Sender, text: "SA"}
	case fact.StaleSM:
		return subject{number: uint64(s.LID), text: "SM"}
	}
	return subject{to: fact.Party{Port: s.Port}, number: uint64(s.LID)}
}

func staleWords(g *check.Group) check.Text {
	uses := check.Events[fact.StaleLID](g)
	if len(uses) == 0 {
		uses = []*fact.StaleLID{facts(g.Victims.Examples[0].Case).Stale}
	}
	s := uses[0]
	sender, port := nameIn(g.Capture, s.Sender), portName(s.Port)
	moved := cmp.Or(when(s.New.LID != 0, "moved to LID %d", s.New.LID), "no longer has it")
	holder := staleHolder(s, view(g.Capture).Holder(s.LID))
	back := s.Port != nil && len(g.Examples) == g.Hits &&
		!slices.ContainsFunc(uses, func(use *fact.StaleLID) bool { return view(g.Capture).Holder(use.LID) != use.Port })
	had := cmp.Or(when(s.New.LID != 0, "had moved to LID %d", s.New.LID), "had left it")
	last := s.Uses.Last
	var senders []fact.Party
	for _, use := range uses {
		if use.Uses.Last.Frame > last.Frame {
			last = use.Uses.Last
		}
		if !slices.Contains(senders, use.Sender) {
			senders = append(senders, use.Sender)
		}
	}
	who := sender + when(len(senders) > 1, " and %s", text.Count(len(senders)-1, "other"))
	span := fmt.Sprintf("from %s (%s) to %s", seconds(s.Uses.First), cite(s.Uses.First), seconds(last))
	w := check.Text{Table: staleTimeline(g, uses)}
	switch s.Form {
	case fact.StaleAnswer:
		w.Title = fmt.Sprintf("The SA still gives LID %d for %s, which %s", s.LID, port, moved)
		w.Seen = sentences(fmt.Sprintf("%s confirmed its new LID at %s. Asked after that, the SA gave an old LID in %s, %s.",
			portAndGUID(s.Port), cite(s.New.Mark), text.Count(g.Count, "record"), span), holder)
		w.Means = "The subnet manager does not know of the change: something else set the LID. Whoever asks the SA gets a path that does not lead to the port."
		w.Next = "Make the subnet manager sweep (`pkill -HUP opensm`), and find what set the LID: ibportstate, or a second subnet manager."
		if back {
			w.Title = fmt.Sprintf("The SA gave LID %d for %s, which %s", s.LID, port, had)
			w.Means = "The subnet manager did not know of the change: something else set the LID. Whoever asked the SA got a path that did not lead to the port."
			w.Next = "It is over, as the port has the LID again. Find what had moved it: ibportstate, or a second subnet manager."
		}
	case fact.StaleSM:
		w.Title = fmt.Sprintf("%s still sends SA requests to LID %d, but the master is at LID %d", who, s.LID, s.New.LID)
		w.Seen = fmt.Sprintf("The master subnet manager moved to LID %d at %s. %s went to its old LID, %s.", s.New.LID, cite(s.New.Mark), text.Count(g.Count, "request"), span)
		w.Means = "Only the master answers SA requests, so path queries and multicast joins time out. The sender has not taken up the new SM LID."
		w.Next = "Compare \"SM lid\" in `ibstat` on " + sender + " with `sminfo`. If it is right there, restart the program that cached it."
	default:
		w.Title = fmt.Sprintf("%s still sends to LID %d, but %s %s", who, s.LID, port, moved)
		asked := fmt.Sprintf("The capture does not show %s asking the SA for a new path.", sender)
		if s.Asked.Seen() {
			asked = fmt.Sprintf("The SA gave %s the new LID at %s.", sender, cite(s.Asked))
		}
		w.Seen = sentences(fmt.Sprintf("%s %s at %s. %s used the old LID, %s.", portAndGUID(s.Port), moved, cite(s.New.Mark), text.Count(g.Count, "packet"), span), holder, asked)
		w.Means = fmt.Sprintf("%s works from a cached path, so its packets %s.", sender, cmp.Or(when(s.Holder != nil, "reach %s instead", portName(s.Holder)), "vanish"))
		if i := slices.IndexFunc(uses, func(s *fact.StaleLID) bool { return s.Refused.Seen() }); i >= 0 {
			w.Means += fmt.Sprintf(" That is why its REQ was refused with reason 12 (%s).", cite(uses[i].Refused))
		}
		w.Next = fmt.Sprintf("Make %s look the port up again by GUID: restart the program, or take its IPoIB interface down and up. Check the subnet manager's guid2lid cache.", sender)
		if back {
			w.Title = fmt.Sprintf("%s sent to LID %d after %s %s", who, s.LID, port, had)
			w.Means = fmt.Sprintf("%s worked from a cached path, so its packets did not reach %s.", sender, port)
			w.Next = "It is over, as the port has the LID again. Find what moved it, and check the subnet manager's guid2lid cache."
		}
	}
	return w
}

// staleHolder says who had the LID when it was used, and who has it now.
func staleHolder(s *fact.StaleLID, now *flow.Port) string {
	switch {
	case now == nil && s.Holder == nil:
		return fmt.Sprintf("No port seen holds LID %d now.", s.LID)
	case now == s.Holder:
		return fmt.Sprintf("LID %d now belongs to %s.", s.LID, portAndGUID(now))
	}
	then := cmp.Or(when(s.Holder != nil, "LID %d then belonged to %s", s.LID, portAndGUID(s.Holder)), fmt.Sprintf("No port seen held LID %d then", s.LID))
	switch now {
	case nil:
		return then + ", and no port holds it now."
	case s.Port:
		return fmt.Sprintf("%s; %s got it back at %s.", then, portName(now), cite(now.History[len(now.History)-1].Mark))
	}
	return fmt.Sprintf("%s; now it belongs to %s.", then, portAndGUID(now))
}

func staleTimeline(g *check.Group, uses []*fact.StaleLID) *flow.Table {
	table := &flow.Table{Columns: []string{"TIME", "FRAMES", "EVENT"}}
	add := func(at pcaps.Mark, frames []pcaps.FrameNumber, format string, args ...any) {
		table.Rows = append(table.Rows, []string{seconds(at), citeAll(frames...), fmt.Sprintf(format, args...)})
	}
	s := uses[0]
	for i, b := range []flow.Binding{s.Old, s.New} {
		change := when(i == 1, " (the change)")
		switch frames := []pcaps.FrameNumber{b.Assigned, b.Frame}; {
		case !b.Seen():
		case s.Form == fact.StaleSM:
			add(b.Mark, frames, "the master is at LID %d%s", b.LID, change)
		case b.LID == 0:
			add(b.Mark, frames, "another port answers at LID %d%s", s.LID, change)
		case b.Assigned != 0:
			add(b.Mark, frames, "%s is given LID %d and confirms%s", portName(s.Port), b.LID, change)
		case b.Source == flow.FromPacket:
			add(b.Mark, frames, "%s sends from LID %d%s", portName(s.Port), b.LID, change)
		default:
			add(b.Mark, frames, "%v: %s has LID %d%s", b.Source, portName(s.Port), b.LID, change)
		}
	}
	for _, use := range uses {
		what := fmt.Sprintf("%s -> LID %d", nameOf(g.Capture, use.Sender), use.LID)
		if use.Form == fact.StaleAnswer {
			what = fmt.Sprintf("the SA gives LID %d for %s", use.LID, portName(use.Port))
		}
		add(use.Uses.First, use.Uses.Frames, "%s: %s%s", what, use.What, when(use.Uses.Count > 1, " and %d more", use.Uses.Count-1))
	}
	return table
}
