// Package flows analyzes InfiniBand and RoCE management traffic in one pass: frames go in, flows and
// findings come out. It reads no files and prints nothing.
package flows

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/cm"
	"github.com/madcap/madcap/flows/internal/engine"
	"github.com/madcap/madcap/flows/internal/fabric"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/flows/internal/ingest"
	"github.com/madcap/madcap/flows/internal/mad"
	"github.com/madcap/madcap/flows/internal/neighbours"
	"github.com/madcap/madcap/flows/internal/rc"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/pcaps"
)

// DefaultMaxOpenFlows is how many connections, and how many requests, are followed at once.
const DefaultMaxOpenFlows = 1 << 20

// publishEvery is how often, in capture time, changed findings go to OnFinding.
const publishEvery = time.Second

// Options says what an Analyzer reports while it runs. A callback that is nil costs nothing.
// Callbacks run on the goroutine that feeds the Analyzer, and must not feed it themselves.
type Options struct {
	// OnFlow is given each flow once, when its timers have run out or at Close. The flow's memory is
	// reused: keep a Clone.
	OnFlow func(*flow.Flow)
	// OnOutcome is given a flow, also in reused memory, each time that its outcome changes.
	OnOutcome func(*flow.Flow)
	// OnFinding is given a finding when it is new, has changed or is withdrawn: once a second of
	// capture time at most, and at each Advance; one with thousands of hits less often. Its last state is what
	// Findings returns. Past the limit on a rule's findings, the oldest make room for new ones.
	OnFinding func(flow.Finding)
	// ForgetAfter, if it is set with OnFinding, bounds the findings by age: one that has had no new case for so long,
	// and has no open one, is forgotten. Findings then lacks it, and a later case starts a new finding.
	ForgetAfter time.Duration
	// OnForget is given the last state of each finding that is forgotten, for its age or to make room.
	OnForget func(flow.Finding)
	// OnFrame is given every frame, in reused memory, after the trackers have seen it.
	OnFrame func(*flow.Step)
	// Names names ports by node or port GUID, in place of their own descriptions.
	Names map[decode.GUID]string
	// MaxOpenFlows overrides DefaultMaxOpenFlows. Past it the oldest flows are ended early, and a
	// limit-reached finding says so.
	MaxOpenFlows int
	// Rules is all the rules to run. If it is nil they are rules.All(); append to that to add your own.
	Rules []*check.Rule
	// Zone, if it is set, has the findings give clock times there, in place of seconds since the first frame.
	Zone *time.Location
	// FramesOnly follows no flow and builds no subnet. It is for an OnFrame that needs only each packet and its time.
	FramesOnly bool
}

// Analyzer analyzes one capture. It is not safe for concurrent use.
type Analyzer struct {
	options Options
	timers  clock.Timers
	out     fact.Outbox
	engine  *engine.Engine
	view    fact.View

	hosts       *hosts.Table
	ingest      *ingest.Stage
	subnet      *fabric.Subnet
	models      *models
	names       namedSubnet
	exchanges   *mad.Tracker
	connections *cm.Tracker
	data        *rc.Tracker
	sieve       *rc.Sieve
	neighbours  *neighbours.Tracker
	transfers   transfers
	// tap is nil until a frame of the kernel tap has come.
	tap *tapped
	subnets

	packet    fact.Packet
	reading   fact.Reading
	step      flow.Step
	counts    []flow.OutcomeCount
	published time.Duration
	closed    bool
}

// New returns an Analyzer that has seen nothing. It panics if check.Validate refuses Options.Rules.
func New(options Options) *Analyzer {
	if options.Rules == nil {
		options.Rules = rules.All()
	} else if err := check.Validate(options.Rules); err != nil {
		panic(err)
	}
	a := &Analyzer{options: options, hosts: hosts.NewTable()}
	maxOpen := options.MaxOpenFlows
	if maxOpen <= 0 {
		maxOpen = DefaultMaxOpenFlows
	}
	a.packet.Traced = options.OnFrame != nil
	a.ingest = ingest.New(a.hosts, &a.out)
	a.names = newNames(options.Names)
	a.subnet = fabric.New(a.hosts, &a.timers, &a.out, a.names.byGUID)
	a.names.Subnet = a.subnet
	a.models = newModels(a.subnet, &a.timers, &a.out)
	a.view = fact.View{Subnet: &a.names, Models: a.models.view(), Survey: a.models.fabric, Summarize: a.Summary, Zone: options.Zone}
	a.engine = engine.New(options.Rules, &a.timers, &a.out, &a.view)
	a.out.Rules = a.engine
	a.engine.ForgetAfter = options.ForgetAfter
	if options.OnForget != nil {
		a.engine.Forgotten = func(f flow.Finding) { options.OnForget(a.placed(f)) }
	}
	a.exchanges = mad.New(a.hosts, &a.timers, &a.out, a.subnet, maxOpen)
	a.view.Managers = a.exchanges
	a.data = rc.New(a.hosts, &a.timers, &a.out, maxOpen)
	a.sieve = new(rc.Sieve)
	a.neighbours = neighbours.New(a.hosts, &a.timers, &a.out)
	a.view.DataPaths, a.view.Neighbours, a.view.Senders = a.data, a.neighbours, a.ingest
	a.connections = cm.New(a.hosts, &a.timers, &a.out, a.data, a.subnet, maxOpen)
	a.transfers.init(a, maxOpen)

	a.out.Changed = func(f *fact.Flow) { a.judge(f, false) }
	a.out.Ended = a.ended
	a.out.Missing = a.missing
	if options.OnFlow != nil {
		a.out.Ordinary = func(f *fact.Flow) { options.OnFlow(a.named(f)) }
	}
	if options.OnOutcome != nil {
		a.out.Progressed = func(f *fact.Flow) { options.OnOutcome(a.named(f)) }
	}
	for _, kind := range flow.Kinds() {
		for _, outcome := range kind.Outcomes() {
			a.counts = append(a.counts, flow.OutcomeCount{Kind: kind, Outcome: outcome})
		}
	}
	return a
}

// Add analyzes the next frame, and keeps none of its data. A frame with no Number gets the next one.
func (a *Analyzer) Add(f *pcaps.Frame) {
	a.reading.Read(f)
	if a.reading.Content == decode.ContentData {
		detach(&a.reading, a.sieve)
	}
	a.add(&a.reading, f)
}

// Advance moves the clock to a moment at which no frame came, on the clock of the frames'
// timestamps. It fires the timers that are due and publishes the findings that have changed.
func (a *Analyzer) Advance(now time.Time) {
	a.advance(a.ingest.Timeline.At(now))
	a.publish(false)
}

func (a *Analyzer) advance(now time.Duration) {
	a.timers.Advance(now)
	a.transfers.advance(now)
}

// AddDropped records packets that the capture tool lost, other than those in a Frame's Dropped.
func (a *Analyzer) AddDropped(packets uint64) {
	if packets > 0 {
		a.ingest.Dropped(packets, a.packet.Mark)
		a.subnet.Missed(a.packet.Mark)
		a.models.routes.Missed(a.packet.Mark)
		for _, o := range a.others {
			o.subnet.Missed(a.packet.Mark)
			o.models.routes.Missed(a.packet.Mark)
		}
	}
}

// AddDamage records that a file could not be read to its end.
func (a *Analyzer) AddDamage(d pcaps.Damage) {
	a.out.Post(&fact.Damage{Status: fact.Status{Final: true}, Damage: d, Last: pcaps.Mark{Frame: d.After, At: a.packet.At}})
}

// AddOverlap records that two files, which were read as pieces of one capture, hold the same packets.
func (a *Analyzer) AddOverlap(o pcaps.Overlap) { a.ingest.Overlap(o) }

// Close ends every open flow and publishes the last state of the findings. No frame may follow.
func (a *Analyzer) Close() {
	if a.closed {
		return
	}
	a.closed = true
	a.models.close()
	a.out.Drain(a.engine.Event)
	a.neighbours.Close()
	a.transfers.close()
	a.exchanges.Close()
	a.connections.Close()
	a.subnet.Close()
	a.ingest.Close()
	a.engine.Close()
	for _, o := range a.others {
		o.advance(a.timers.Now())
		o.Close()
	}
	if a.number == 0 {
		a.out.Post(&fact.Contents{Summary: a.Summary()})
	}
	a.publish(true)
}

// Findings returns the findings that stand, the worst first and then by first frame.
func (a *Analyzer) Findings() []flow.Finding {
	a.out.Drain(a.engine.Event)
	return a.allFindings(a.engine.Findings())
}

// Fabric returns the subnet as the frames so far show it. It is empty for RoCE.
func (a *Analyzer) Fabric() flow.Fabric { return a.allFabrics(a.models.fabric()) }

// Summary says what has been examined so far.
func (a *Analyzer) Summary() flow.Summary {
	s := a.ingest.Summary()
	for _, count := range a.counts {
		switch count.Outcome {
		case flow.Answered:
			count.Flows += a.out.OrdinaryAnswers
		case flow.Closed:
			count.Flows += a.out.OrdinaryCloses
		}
		if count.Flows > 0 {
			s.Flows = append(s.Flows, count)
		}
	}
	for _, o := range a.others {
		addSummary(&s, o.Summary())
	}
	return s
}

func (a *Analyzer) publish(all bool) {
	a.published = a.timers.Now()
	a.out.Drain(a.engine.Event)
	if a.options.OnFinding != nil {
		a.engine.Publish(all, func(f flow.Finding) { a.options.OnFinding(a.placed(f)) })
	}
	for _, o := range a.others {
		o.advance(a.published)
		o.publish(all)
	}
}

func (a *Analyzer) ended(f *fact.Flow) {
	for i := range a.counts {
		if count := &a.counts[i]; count.Outcome == f.Outcome && count.Kind == f.ID.Kind {
			count.Flows++
			break
		}
	}
	f.Rules = a.judge(f, true)
	if a.options.OnFlow != nil {
		a.options.OnFlow(a.named(f))
	}
	a.tap.forget(f.ID)
}

func (a *Analyzer) judge(f *fact.Flow, ended bool) []string {
	f.Local = a.tap.local(f.ID)
	return a.engine.Flow(f, ended)
}

func (a *Analyzer) named(f *fact.Flow) *flow.Flow {
	f.Local = a.tap.local(f.ID)
	a.names.Name(f.Parties[flow.Requester], &f.Src)
	a.names.Name(f.Parties[flow.Responder], &f.Dst)
	if f.Stale.Proven() && f.Stale.Form != fact.StaleSM {
		f.Intended = new(flow.Endpoint)
		a.names.Name(fact.Party{Host: hosts.ID(f.Stale.Port.LID), Port: f.Stale.Port}, f.Intended)
	}
	return &f.Flow
}

func (a *Analyzer) missing(m fact.Missing) {
	// The tap counts what it drops. What else it lacks, firmware sent or took.
	if a.tap != nil && a.packet.Origin.Synthetic {
		return
	}
	a.ingest.Missing(m)
	a.models.missing(m)
	if m.Flow.Kind == flow.MAD && !m.Hint {
		a.subnet.Missed(m.Mark)
	}
}
