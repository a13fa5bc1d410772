package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

func staleWords(g *check.Group) check.Text {
	uses := check.Events[fact.StaleLID](g)
	if len(uses) == 0 {
		return staleVictimWords(g)
	}
	s := uses[0]
	story := staleStory{
		StaleLID: s, group: g, uses: uses, sender: nameIn(g.Capture, s.Sender), port: portName(s.Port),
		span: fmt.Sprintf("from %s (%s) to %s", seconds(s.Uses.First), cite(s.Uses.First), seconds(g.Until)),
	}
	if g.Count == 1 {
		story.span = fmt.Sprintf("at %s (%s)", seconds(s.Uses.First), cite(s.Uses.First))
	}
	story.senders = story.sender + andOthers(g.Senders-1)
	story.back = s.Port != nil && !slices.ContainsFunc(uses, func(use *fact.StaleLID) bool { return view(g.Capture).Holder(use.LID) != use.Port })
	var w check.Text
	switch s.Form {
	case fact.StaleAnswer:
		w = story.answerWords()
	case fact.StaleSM:
		w = story.masterWords()
	default:
		w = story.senderWords()
	}
	w.Table = staleTimeline(g, uses)
	return w
}

// staleStory is the first use of an old LID, with what is known of the others.
type staleStory struct {
	*fact.StaleLID
	group                       *check.Group
	uses                        []*fact.StaleLID
	sender, senders, port, span string
	// back says that the port has the LID again.
	back bool
}

func (s *staleStory) stillSend() string {
	return s.senders + " still send" + when(s.group.Senders <= 1, "s")
}

func (s *staleStory) moved(had string) string {
	switch {
	case !s.Old.Seen():
		return cmp.Or(when(had != "", "was"), "is") + fmt.Sprint(" at LID ", s.New.LID)
	case s.New.LID == 0:
		return had + "left it"
	}
	return fmt.Sprintf("%smoved to LID %d", had, s.New.LID)
}

// healed reports whether every sender has gone on to the new LID.
func (s *staleStory) healed() bool {
	return s.group.Hits == len(s.uses) && !slices.ContainsFunc(s.uses, func(use *fact.StaleLID) bool { return !use.Healed.Seen() })
}

func (s *staleStory) holder() string {
	return staleHolder(s.StaleLID, view(s.group.Capture).Holder(s.LID))
}

func (s *staleStory) answerWords() check.Text {
	w := check.Text{
		Title: fmt.Sprintf("The SA still gives LID %d for %s, which %s", s.LID, s.port, s.moved("")),
		Seen: sentences(fmt.Sprintf("%s confirmed its new LID at %s. Asked after that, the SA gave an old LID in %s, %s.",
			portAndGUID(s.Port), cite(s.New.Mark), text.Count(s.group.Count, "record"), s.span), s.holder()),
		Means: "The subnet manager does not know of the change: something else set the LID. Whoever asks the SA gets a path that does not lead to the port.",
		Next:  "Make the subnet manager sweep (`pkill -HUP opensm`), and find what set the LID: ibportstate, or a second subnet manager.",
	}
	if s.back {
		w.Title = fmt.Sprintf("The SA gave LID %d for %s, which %s", s.LID, s.port, s.moved("had "))
		w.Means = "The subnet manager did not know of the change: something else set the LID. Whoever asked the SA got a path that did not lead to the port."
		w.Next = "It is over, as the port has the LID again. Find what had moved it: ibportstate, or a second subnet manager."
	}
	return w
}

func (s *staleStory) masterWords() check.Text {
	w := check.Text{
		Title: fmt.Sprintf("%s SA requests to LID %d, but the master is at LID %d", s.stillSend(), s.LID, s.New.LID),
		Seen:  fmt.Sprintf("The master subnet manager was at LID %d from %s on. %s went to its old LID, %s.", s.New.LID, cite(s.New.Mark), text.Count(s.group.Count, "request"), s.span),
		Means: "Only the master answers SA requests, so path queries and multicast joins fail. The sender has not taken up the new SM LID.",
		Next:  "Compare \"SM lid\" in `ibstat` on " + s.sender + " with `sminfo`. If it is right there, restart the program that cached it.",
	}
	if s.healed() {
		w.Title = fmt.Sprintf("%s sent SA requests to LID %d after the master had moved to LID %d", s.senders, s.LID, s.New.LID)
		w.Seen += fmt.Sprintf(" From %s on, %s asked the new master.", cite(s.Healed), s.sender)
		w.Means = "Only the master answers SA requests, so those failed. The sender was late to take up the new SM LID."
		w.Next = "It is over, unless another program on " + s.sender + " still has the old LID."
	}
	return w
}

func (s *staleStory) senderWords() check.Text {
	packets := text.Count(s.group.Count, "packet")
	change := fmt.Sprintf("%s %s %s. %s used the old LID, %s.", portAndGUID(s.Port), s.moved(""), moveTime(&s.Move), packets, s.span)
	if !s.Old.Seen() {
		change = fmt.Sprintf("%s is at LID %d (%s). %s for it went to LID %d, %s.", portAndGUID(s.Port), s.New.LID, citeAll(s.New.Frame, s.Confirmed.Frame), packets, s.LID, s.span)
	}
	refused := s.refusal()
	why, shown := whyStale(s.StaleLID, s.sender)
	w := check.Text{
		Title: fmt.Sprintf("%s to LID %d, but %s %s", s.stillSend(), s.LID, s.port, s.moved("")),
		Seen: sentences(change, s.holder(), when(refused.Seen(), "Its REQ was refused from that LID (%s).", cite(refused)), shown,
			when(s.Asked.Seen(), "The SA gave %s the new LID at %s.", s.sender, cite(s.Asked)),
			when(s.Healed.Seen(), "From %s on, %s sent to LID %d.", cite(s.Healed), s.sender, s.New.LID)),
		Unknown:  when(!s.Old.Seen(), "When the port left LID %d: the capture does not show the move.", s.LID),
		Next:     fmt.Sprintf(staleCures[s.Traffic], s.sender) + " To keep LIDs from moving, keep the subnet manager's guid2lid cache.",
		Evidence: framesOf(refused),
	}
	fate, past := "do not reach "+s.port, "did not reach "+s.port
	if s.Holder != nil || refused.Seen() {
		heir := cmp.Or(when(s.Holder != nil, "%s", portName(s.Holder)), "the LID's new owner")
		fate, past = "reach "+heir+" instead", "reached "+heir+" instead"
	}
	w.Means = sentences(fmt.Sprintf("%s works from a cached path, so its packets %s.", s.sender, fate), why)
	if s.healed() || s.back {
		w.Title = fmt.Sprintf("%s sent to LID %d after %s %s", s.senders, s.LID, s.port, s.moved("had "))
		w.Means = sentences(fmt.Sprintf("%s worked from a cached path, so its packets %s.", s.sender, past), why)
		w.Next = "It is over, as " + cmp.Or(when(s.back, "the port has the LID again"), "the new LID is in use") + ". Find what moved it, and check the subnet manager's guid2lid cache."
	}
	return w
}

// refusal returns the first REJ that a use of the old LID drew.
func (s *staleStory) refusal() pcaps.Mark {
	for _, h := range s.group.Victims.Examples {
		if h.Case != nil && h.Case.Outcome == flow.Rejected {
			return h.Case.Connection.Refusal.Mark
		}
	}
	return s.Refused
}

var staleCures = map[fact.Traffic]string{
	fact.IPoIBTraffic:   "On %s take the IPoIB interface down and up, or restart OpenSM with client reregistration on. `ip neigh flush` does not help.",
	fact.ConnectTraffic: "Have the program on %s connect again: each new connect asks the SA for the path.",
	fact.DataTraffic:    "Have the program on %s reconnect: a queue pair keeps the LID that it was set up with.",
	fact.ToolTraffic:    "Have the tool on %s look the port up again by GUID, or restart it.",
}

// whyStale says why IPoIB was not made to ask for its paths again, and what shows that.
func whyStale(s *fact.StaleLID, sender string) (means, seen string) {
	if s.Traffic != fact.IPoIBTraffic {
		return "", ""
	}
	const keeps = "IPoIB keeps a path until its port is told to reregister"
	at := cite(s.Reregistration.Mark)
	switch s.Reregistration.Kind {
	case fact.SetWithoutReregister:
		return keeps + ", and the subnet manager did not tell it. OpenSM does so only in its first sweep, and not with no_clients_rereg.", fmt.Sprintf("The Set(PortInfo) to %s (%s) had no ClientReregister.", sender, at)
	case fact.CannotReregister:
		return keeps + ", which this adapter cannot do.", fmt.Sprintf("The PortInfo of %s (%s) lacks the ClientReregister capability.", sender, at)
	case fact.SetUnanswered:
		return keeps + ", and the Set that says so was likely lost.", fmt.Sprintf("The Set(PortInfo) with ClientReregister to %s (%s) got no answer.", sender, at)
	case fact.NoSetArrived:
		return keeps + ". The Set that says so was lost, or was never sent, as with OpenSM's no_clients_rereg.", fmt.Sprintf("%s was swept (%s), but no Set(PortInfo) to it follows.", sender, at)
	case fact.Reregistered:
		return "Reregistering renews IPoIB's paths, but a connection that is up keeps the old LID until it fails.", fmt.Sprintf("%s was told to reregister at %s.", sender, at)
	}
	return keeps + ", which a subnet manager does when it starts, unless that is turned off or the Set is lost.", ""
}

// staleVictimWords describes requests that failed at a LID before the capture showed that its port had left.
func staleVictimWords(g *check.Group) check.Text {
	v := victimOf(g.Victims.Examples[0], g.Capture)
	m := v.Departure(v.to.Host.LID())
	if v.flow != nil && v.flow.Stale != nil {
		m = v.flow.Stale.Move
	}
	if moved, ok := v.Detail.(flow.Move); ok {
		m = moved
	}
	sender, lid, port := v.sender(), v.to.Host.LID(), portName(m.Port)
	fate, traffic := "got no answer", fact.ToolTraffic
	if v.Symptom == check.Refusal {
		fate = "was refused"
	}
	switch conn := v.connection(); {
	case conn != nil && ulp.IsIPoIB(conn.Request.ServiceID):
		traffic = fact.IPoIBTraffic
	case conn != nil && !conn.REP.Seen():
		traffic = fact.ConnectTraffic
	case v.exchange() == nil:
		traffic = fact.DataTraffic
	}
	return check.Text{
		Title: fmt.Sprintf("%s sent to LID %d, but %s had moved to LID %d", sender, lid, port, m.New.LID),
		Seen: sentences(fmt.Sprintf("%s moved from LID %d to %d %s. A request for it went to LID %d and %s (%s).", portAndGUID(m.Port), lid, m.New.LID, moveTime(&m), lid, fate, cite(v.At)),
			when(g.Victims.Hits > 1, "So did %s.", text.Count(g.Victims.Hits-1, "other"))),
		Means:   fmt.Sprintf("Likely %s worked from a path that it had resolved before the move, so the request %s.", sender, cmp.Or(when(v.Symptom == check.Refusal, "reached the LID's new owner"), "reached nobody")),
		Unknown: when(m.New.Assigned == 0, "When exactly the port moved."),
		Next:    fmt.Sprintf(staleCures[traffic], sender) + " To keep LIDs from moving, keep the subnet manager's guid2lid cache.",
	}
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
		change := when(i == 1 && b.Assigned != 0, " (the change)")
		switch frames := []pcaps.FrameNumber{b.Assigned, b.Frame}; {
		case !b.Seen():
		case !s.Old.Seen() && s.Form != fact.StaleSM:
			add(b.Mark, frames, "%s has LID %d (%v)", portName(s.Port), b.LID, b.Source)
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
