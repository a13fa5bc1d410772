package engine

import (
	"iter"
	"slices"
	"time"
	"unique"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// cast is who all the hits of a finding speak of, not only its examples, and until when.
type cast struct {
	// leading is those that have the problem if the Subject names nobody: the responder of a flow, and all in an event.
	// Many findings may each speak of all the hosts, so they share the mentions, and a map would take too much room.
	leading, others []unique.Handle[fact.Mention]
	until           time.Duration
}

func (c *cast) add(h *check.Hit) {
	c.until = max(c.until, h.At.At, h.Until.At)
	if h.Case == nil {
		traits := fact.TraitsOf(h.Event)
		c.until = max(c.until, traits.Until)
		for _, m := range traits.Named() {
			c.note(m, !h.Victim)
		}
		return
	}
	c.until = max(c.until, troubleEnd(h))
	for side, m := range h.Case.Facts.(*fact.Case).Mentions() {
		c.note(m, !h.Victim && flow.Side(side) == flow.Responder)
	}
}

// troubleEnd leaves out the life of a connection that came up, unless the hit is about that.
func troubleEnd(h *check.Hit) time.Duration {
	c := h.Case.Connection
	if c == nil || !c.RTU.Seen() || c.DREQ.Seen() && h.At.Frame >= c.DREQ.Frame {
		return h.Case.Last.At
	}
	if c.Data != nil && h.At.Frame > c.RTU.Frame {
		return max(c.Data.Last.At, c.Data.NAKs.Last.At)
	}
	return c.RTU.At
}

func (c *cast) note(mention fact.Mention, leads bool) {
	list := &c.others
	if leads {
		list = &c.leading
	}
	if len(*list) == 2*flow.MaxSubjects {
		return
	}
	if m := unique.Make(mention); !slices.Contains(*list, m) {
		*list = append(*list, m)
	}
}

func values(mentions []unique.Handle[fact.Mention]) iter.Seq[fact.Mention] {
	return func(yield func(fact.Mention) bool) {
		for _, m := range mentions {
			if !yield(m.Value()) {
				return
			}
		}
	}
}

// sign gives a finding its subjects, its key and its end.
func (e *Engine) sign(f *flow.Finding, g *group) {
	all := cast{slices.Clip(g.cast.leading), slices.Clip(g.cast.others), g.cast.until}
	for _, p := range g.open {
		all.add(p.Hit)
	}
	about := g.subject
	if run, ok := about.(*check.Run); ok {
		about = run.Key
	}
	traits := fact.TraitsOf(about)
	named := traits.Named()
	list := make([]flow.Subject, 0, len(named)+len(all.leading)+len(all.others))
	var who []flow.Subject
	if named == nil {
		list = e.addSubjects(list, values(all.leading))
		who = list
		slices.SortFunc(who, flow.Subject.Compare)
	} else {
		who = e.addSubjects(list, slices.Values(named))
		list = e.addSubjects(who, values(all.leading))
	}
	list = e.addSubjects(list, values(all.others))
	slices.SortFunc(list[len(who):], flow.Subject.Compare)
	f.Key = flow.NewKey(f.Rule, traits.Words, who)
	f.Subjects, f.Until = distinct(list), max(f.At, all.until)
}

func (e *Engine) addSubjects(list []flow.Subject, mentions iter.Seq[fact.Mention]) []flow.Subject {
	for m := range mentions {
		// The sender of a directed route may have no address at all.
		if s := e.view.Subject(m); s != (flow.Subject{}) {
			list = append(list, s)
		}
	}
	return list
}

// distinct keeps the first mention of each subject, and gives it the IP address that a later one has. It works in place.
func distinct(subjects []flow.Subject) []flow.Subject {
	places := make(map[flow.Subject]int, len(subjects))
	list := subjects[:0]
	for _, s := range subjects {
		identity := flow.Subject{GUID: s.GUID, LID: s.LID, Route: s.Route}
		if identity == (flow.Subject{}) {
			identity.IP = s.IP
		}
		switch i, met := places[identity]; {
		case met && !list[i].IP.IsValid():
			list[i].IP = s.IP
		case !met && len(list) < flow.MaxSubjects:
			places[identity] = len(list)
			list = append(list, s)
		}
	}
	return list
}
