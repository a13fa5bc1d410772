package engine

import (
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// cast is who all the hits of a finding speak of, not only its examples, and until when.
type cast struct {
	// roles is true for those that have the problem if the Subject names nobody: the responder of a flow, and all in an event.
	// Many findings may each speak of all the hosts, so they share the mentions.
	roles map[unique.Handle[fact.Mention]]bool
	until time.Duration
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
	if c.roles == nil {
		c.roles = map[unique.Handle[fact.Mention]]bool{}
	}
	m := unique.Make(mention)
	if led, known := c.roles[m]; !known && len(c.roles) < 2*flow.MaxSubjects || known && leads && !led {
		c.roles[m] = leads
	}
}

// sign gives a finding its subjects, its key and its end.
func (e *Engine) sign(f *flow.Finding, g *group) {
	all := cast{maps.Clone(g.cast.roles), g.cast.until}
	for _, p := range g.open {
		all.add(p.Hit)
	}
	about := g.subject
	if run, ok := about.(*check.Run); ok {
		about = run.Key
	}
	traits := fact.TraitsOf(about)
	named := traits.Named()
	var leading, others []fact.Mention
	for m, leads := range all.roles {
		if leads && named == nil {
			leading = append(leading, m.Value())
		} else {
			others = append(others, m.Value())
		}
	}
	who := e.subjects(slices.Concat(named, leading))
	if leading != nil {
		slices.SortFunc(who, flow.Subject.Compare)
	}
	rest := e.subjects(others)
	slices.SortFunc(rest, flow.Subject.Compare)
	f.Key, f.Subjects, f.Until = flow.NewKey(f.Rule, traits.Words, who), distinct(slices.Concat(who, rest)), max(f.At, all.until)
}

func (e *Engine) subjects(mentions []fact.Mention) []flow.Subject {
	list := make([]flow.Subject, 0, len(mentions))
	for _, m := range mentions {
		// The sender of a directed route may have no address at all.
		if s := e.view.Subject(m); s != (flow.Subject{}) {
			list = append(list, s)
		}
	}
	return list
}

// distinct keeps the first mention of each subject, and gives it the IP address that a later one has.
func distinct(subjects []flow.Subject) (list []flow.Subject) {
	places := make(map[flow.Subject]int, len(subjects))
	list = slices.Grow(list, min(len(subjects), flow.MaxSubjects))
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
