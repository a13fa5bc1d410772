// Package metrics serves a live analysis to Prometheus. No label holds an address or text from the
// wire, so the number of series is bounded.
package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

// Metrics is a live.Observer. One goroutine feeds it, and any may scrape it.
type Metrics struct {
	registry               *prometheus.Registry
	frames, mads, flows    *prometheus.CounterVec
	occurrences            *prometheus.CounterVec
	findings               *prometheus.GaugeVec
	dropped                prometheus.Counter
	connectTime, saLatency prometheus.Histogram

	// counted holds the totals that the counters have reached.
	counted  map[prometheus.Counter]uint64
	standing map[flow.FindingID]standing
	// withdrawn holds the counts of findings that may come back, and must not be counted again.
	withdrawn map[flow.FindingID]int
}

// mostWithdrawn bounds Metrics.withdrawn, which starts afresh when it is full.
const mostWithdrawn = 1 << 14

type standing struct {
	rule     string
	severity flow.Severity
	count    int
}

// New returns metrics that are all zero, with a series for each rule.
func New(rules []*check.Rule) *Metrics {
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	latency := func(name, help string) prometheus.Histogram {
		buckets := []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m := &Metrics{
		registry:    prometheus.NewRegistry(),
		frames:      counters("madcap_frames_total", "Frames captured, by what they hold.", "content"),
		mads:        counters("madcap_mads_total", "MADs captured, by management class.", "class"),
		flows:       counters("madcap_flows_total", "Flows whose timers have run out, by kind and outcome.", "kind", "outcome"),
		occurrences: counters("madcap_findings_total", "Occurrences of findings. Each round of a loop is one.", "rule", "severity"),
		findings: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "madcap_standing_findings", Help: "Findings since the start that were neither withdrawn nor replaced.",
		}, []string{"rule", "severity"}),
		dropped:     prometheus.NewCounter(prometheus.CounterOpts{Name: "madcap_dropped_packets_total", Help: "Packets that the capture lost."}),
		connectTime: latency("madcap_connect_duration_seconds", "Time from a connection's first REQ until it is established."),
		saLatency:   latency("madcap_sa_latency_seconds", "Time from an SA request to its answer."),
		counted:     map[prometheus.Counter]uint64{},
		standing:    map[flow.FindingID]standing{},
		withdrawn:   map[flow.FindingID]int{},
	}
	m.registry.MustRegister(m.frames, m.mads, m.flows, m.occurrences, m.findings, m.dropped, m.connectTime, m.saLatency,
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.startAtZero(rules)
	return m
}

// WatchOutput adds the count of output lines that were dropped. dropped is called at each scrape.
func (m *Metrics) WatchOutput(dropped func() uint64) {
	m.registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "madcap_dropped_output_lines_total", Help: "Lines of output that were not read in time."},
		func() float64 { return float64(dropped()) }))
}

// startAtZero makes the series that alerts use: increase() misses the first step of a new one.
func (m *Metrics) startAtZero(rules []*check.Rule) {
	m.Tick(time.Time{}, flow.Summary{})
	for _, kind := range flow.Kinds() {
		for _, outcome := range kind.Outcomes() {
			m.flows.WithLabelValues(string(kind), string(outcome))
		}
	}
	for _, rule := range rules {
		for severity := flow.Note; severity <= flow.Error; severity++ {
			m.occurrences.WithLabelValues(rule.Name, severity.String())
		}
	}
}

// Outcome measures the latencies.
func (m *Metrics) Outcome(f *flow.Flow) {
	switch {
	case f.Outcome == flow.Established:
		if setup, ok := f.Connection.Setup(); ok {
			m.connectTime.Observe(setup.Seconds())
		}
	case f.Exchange != nil && f.Exchange.Class == decode.ClassSA:
		if latency, ok := f.Exchange.Latency(); ok {
			m.saLatency.Observe(latency.Seconds())
		}
	}
}

// Flow counts a flow that is over.
func (m *Metrics) Flow(f *flow.Flow) {
	m.flows.WithLabelValues(string(f.ID.Kind), string(f.Outcome)).Inc()
}

// Finding counts what is new in a finding.
func (m *Metrics) Finding(f flow.Finding) {
	before, known := m.standing[f.ID]
	switch {
	case known && strings.HasPrefix(string(f.ReplacedBy), f.Rule+"-"): // the same finding under a new ID
		delete(m.standing, f.ID)
		m.standing[f.ReplacedBy] = before
		return
	case f.Withdrawn:
		delete(m.standing, f.ID)
		if len(m.withdrawn) == mostWithdrawn {
			clear(m.withdrawn)
		}
		m.withdrawn[f.ID] = before.count
	default:
		before.count = max(before.count, m.withdrawn[f.ID])
		m.standing[f.ID] = standing{f.Rule, f.Severity, max(f.Count, before.count)}
		m.occurrences.WithLabelValues(f.Rule, f.Severity.String()).Add(float64(max(0, f.Count-before.count)))
		m.findings.WithLabelValues(f.Rule, f.Severity.String()).Inc()
	}
	if known {
		m.findings.WithLabelValues(f.Rule, before.severity.String()).Dec()
	}
}

// Forget drops a finding's count. It was not withdrawn, so the gauge keeps it.
func (m *Metrics) Forget(id flow.FindingID) { delete(m.standing, id) }

// Tick brings the packet counters up to date.
func (m *Metrics) Tick(_ time.Time, totals flow.Summary) {
	m.raise(m.frames.WithLabelValues("mad"), totals.MADs)
	m.raise(m.frames.WithLabelValues("data"), totals.Data)
	m.raise(m.frames.WithLabelValues("other"), totals.Other)
	m.raise(m.frames.WithLabelValues("undecoded"), totals.Undecoded)
	m.raise(m.dropped, totals.Dropped)
	for _, class := range totals.Classes {
		m.raise(m.mads.WithLabelValues(class.Name), class.Frames)
	}
}

func (m *Metrics) raise(counter prometheus.Counter, total uint64) {
	if before := m.counted[counter]; total > before {
		counter.Add(float64(total - before))
		m.counted[counter] = total
	}
}
