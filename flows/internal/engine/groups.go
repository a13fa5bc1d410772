package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fact"
)

// rowsPerSecond paces the publishing of a large finding, each of which takes time and output for all its hits.
const rowsPerSecond = 256

type groupKey struct {
	rule    *check.Rule
	subject any
}

// group is the hits of one finding.
type group struct {
	groupKey
	settled sums
	cast    cast
	// open holds those that may yet change or be withdrawn.
	open       map[*check.Hit]placed
	dirty      bool
	replacedBy *group
	id         flow.FindingID
	idFrame    uint64
	published  *flow.Finding
	// due is when it may be published again.
	due time.Duration
	// recurred says that a hit has settled since it was last spared from retirement.
	recurred bool
	// changed is when a hit last came or changed.
	changed time.Duration
}

func (g *group) empty() bool { return g.settled.own.Hits+g.settled.victims.Hits+len(g.open) == 0 }

// groups is the findings that stand or have just gone.
type groups struct {
	out       *fact.Outbox
	view      *fact.View
	bySubject map[groupKey]*group
	// ranked holds those with settled hits, the oldest first.
	ranked map[rank][]*group
	timers *clock.Timers
	dirty  []*group
	ids    map[flow.FindingID]bool
	ageing
}

func newGroups(timers *clock.Timers, out *fact.Outbox, view *fact.View) groups {
	return groups{out: out, view: view, bySubject: map[groupKey]*group{}, ranked: map[rank][]*group{}, timers: timers, ids: map[flow.FindingID]bool{}}
}

// replace puts the hits of a source in place of its earlier ones, and returns those that may change again.
func (e *Engine) replace(before, fired []placed, final bool) (open []placed) {
	for i := range fired {
		p := &fired[i]
		if final {
			p.group = e.settle(p)
		} else {
			p.group = e.groupOf(p)
		}
		if p.group != nil {
			p.group.changed = e.timers.Now()
		}
		if g := p.group; g != nil && g.published != nil && p.severity() > g.published.Severity {
			g.due = 0
		}
		switch {
		case p.group == nil:
		case final:
			p.group.settled.add(*p)
			p.group.cast.add(p.Hit)
		default:
			p.group.open[p.Hit] = *p
			open = append(open, *p)
		}
	}
	for _, p := range before {
		g := p.group
		delete(g.open, p.Hit)
		e.touch(g)
		if !g.empty() {
			continue
		}
		delete(e.bySubject, g.groupKey)
		for _, successor := range fired {
			if successor.group == nil && (groupKey{successor.rule, successor.Subject}) == g.groupKey {
				e.unpublish(g) // it is left out, and not disproved
			}
			if successor.cause != nil || slices.Contains(successor.rule.Replaces, g.rule.Name) {
				g.replacedBy = successor.group
			}
		}
	}
	return open
}

func (e *Engine) groupOf(p *placed) *group {
	key := groupKey{p.rule, p.Subject}
	g := e.bySubject[key]
	if g == nil {
		g = &group{groupKey: key, open: map[*check.Hit]placed{}}
		e.bySubject[key] = g
	}
	e.touch(g)
	return g
}

func (e *Engine) touch(g *group) {
	if g == nil || g.dirty {
		return
	}
	// When nobody publishes, the groups that came and went would pile up.
	if len(e.dirty) > 2*len(e.bySubject)+1024 {
		e.dirty = slices.DeleteFunc(e.dirty, func(g *group) bool { return g.empty() && g.published == nil })
	}
	g.dirty = true
	e.dirty = append(e.dirty, g)
}

// render puts groups into words, in the order of their first frames.
func (e *Engine) render(groups []*group) ([]*group, []flow.Finding) {
	type rendered struct {
		*group
		flow.Finding
	}
	var list []rendered
	for _, g := range groups {
		if !g.empty() {
			list = append(list, rendered{g, e.finding(g)})
		}
	}
	slices.SortFunc(list, func(x, y rendered) int {
		return cmp.Or(cmp.Compare(firstFrame(&x.Finding), firstFrame(&y.Finding)), cmp.Compare(x.Rule, y.Rule),
			cmp.Compare(x.Title, y.Title), cmp.Compare(x.Seen, y.Seen))
	})
	groups, findings := make([]*group, len(list)), make([]flow.Finding, len(list))
	for i, r := range list {
		r.ID = e.identify(r.group, firstFrame(&r.Finding))
		groups[i], findings[i] = r.group, r.Finding
	}
	return groups, findings
}

func firstFrame(f *flow.Finding) uint64 {
	if len(f.Frames) == 0 {
		return 0
	}
	return uint64(f.Frames[0])
}

// identify names a finding by its first frame, so that it has one ID however often it was published.
func (e *Engine) identify(g *group, frame uint64) flow.FindingID {
	if g.id != "" && g.idFrame == frame {
		return g.id
	}
	delete(e.ids, g.id)
	base := g.rule.Name
	if frame != 0 {
		base = fmt.Sprint(base, "-", frame)
	}
	g.id, g.idFrame = flow.FindingID(base), frame
	for n := 2; e.ids[g.id]; n++ {
		g.id = flow.FindingID(fmt.Sprint(base, ".", n))
	}
	e.ids[g.id] = true
	return g.id
}

// startAfresh has every finding put into words and named again. Two that begin at one frame then
// get their IDs in a fixed order, whichever was published first.
func (e *Engine) startAfresh() {
	clear(e.ids)
	for _, g := range e.dirty {
		g.id = ""
	}
	for _, g := range e.bySubject {
		g.id = ""
		e.touch(g)
	}
}

// Publish gives each finding that has changed since the last call. With all it also looks at those
// whose words may have changed only because a name became known.
func (e *Engine) Publish(all bool, publish func(flow.Finding)) {
	if all || e.news {
		e.retest()
	}
	if all {
		e.startAfresh()
	}
	var changed, resting []*group
	for _, g := range e.dirty {
		if all || g.empty() || g.due <= e.timers.Now() {
			changed = append(changed, g)
		} else {
			resting = append(resting, g)
		}
	}
	e.dirty = resting
	for _, g := range changed {
		g.dirty = false
		g.due = e.timers.Now() + time.Duration((len(g.open)+len(g.settled.own.Examples))/rowsPerSecond)*time.Second
		if g.empty() {
			delete(e.ids, g.id)
			g.id = ""
		}
	}
	groups, findings := e.render(changed)
	withdraw := func(g *group, successor *group) {
		gone := *g.published
		gone.Withdrawn = true
		if successor != nil && !successor.empty() {
			gone.ReplacedBy = successor.id
		}
		publish(gone)
	}
	for _, g := range changed {
		switch {
		case g.published == nil:
		case g.empty():
			withdraw(g, g.replacedBy)
			g.published = nil
		case g.published.ID != g.id:
			withdraw(g, g)
		}
	}
	for i, g := range groups {
		if finding := findings[i]; !reflect.DeepEqual(g.published, &finding) {
			g.published = &finding
			publish(finding)
		}
	}
	if !all {
		e.age()
	}
}

// Findings returns those that stand, the worst first.
func (e *Engine) Findings() []flow.Finding {
	e.retest()
	listed := e.listed()
	if e.out.Queued() > 0 { // the news that some are left out
		e.out.Drain(e.Event)
		listed = e.listed()
	}
	e.startAfresh()
	_, findings := e.render(listed)
	slices.SortStableFunc(findings, func(x, y flow.Finding) int { return cmp.Compare(y.Severity, x.Severity) })
	return findings
}
