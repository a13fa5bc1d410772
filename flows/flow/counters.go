package flow

import (
	"slices"
	"time"

	"github.com/madcap/madcap/pcaps"
)

// Counter is one of a port's counters of errors and waits.
type Counter uint8

// The counters. Those before LinkDowned count damage on the port's own link.
const (
	SymbolErrors Counter = iota
	LinkErrorRecoveries
	RcvErrors
	LocalLinkIntegrityErrors
	ExcessiveBufferOverruns
	LinkDowned
	XmitDiscards
	RcvRemotePhysicalErrors
	RcvSwitchRelayErrors
	XmitConstraintErrors
	RcvConstraintErrors
	VL15Dropped
	QP1Dropped
	XmitWait
)

// String gives the name that perfquery prints.
func (c Counter) String() string {
	return [...]string{
		"SymbolErrorCounter", "LinkErrorRecoveryCounter", "PortRcvErrors", "LocalLinkIntegrityErrors", "ExcessiveBufferOverrunErrors",
		"LinkDownedCounter", "PortXmitDiscards", "PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors", "PortXmitConstraintErrors",
		"PortRcvConstraintErrors", "VL15Dropped", "QP1Dropped", "PortXmitWait",
	}[c]
}

// PortCounters is what the readings of one port's counters show.
type PortCounters struct {
	// Peer is the far end of the link, if that is known.
	Socket, Peer Socket
	First, Last  pcaps.Mark
	Readings     int
	// Counters has those that were ever above zero, in the order of their constants.
	Counters []CounterHistory
}

// CounterHistory is the course of one counter.
type CounterHistory struct {
	Counter     Counter
	First, Last uint64
	// Rise is how much it grew, across any clearing. Relinked is the part of that which came while the
	// link went down or up, as it does in a reboot.
	Rise, Relinked uint64
	// From is the reading before its first rise, and To the reading of its latest.
	From, To pcaps.Mark
	// Saturated says that it stands at its largest value, and can show no rise.
	Saturated bool
	// Samples holds its changes, thinned out to at most MaxFrames.
	Samples []Sample
}

// Sample is one reading of a counter.
type Sample struct {
	pcaps.Mark
	Value uint64
}

// Rate returns the rise for each second between From and To.
func (h CounterHistory) Rate() float64 {
	return float64(h.Rise) / max(h.To.At-h.From.At, time.Millisecond).Seconds()
}

// Faulty reports whether the counter rose as it does only on a bad link.
func (h CounterHistory) Faulty() bool {
	// The specification allows one wrong bit in 10^12, which is 120 symbol errors an hour on a 4x QDR link.
	const fewSymbols, symbolsAllowed = 10, 120.0 / 3600
	const fewDowns, downsAllowed = 3, 3.0 / 3600
	switch h.Counter {
	case SymbolErrors:
		return h.Rise-h.Relinked >= fewSymbols && h.Rate() > symbolsAllowed
	case LinkDowned:
		return h.Rise >= fewDowns && h.Rate() > downsAllowed
	}
	return h.Counter < LinkDowned && h.Rise > h.Relinked
}

// Faulty reports whether any counter shows a bad link.
func (p *PortCounters) Faulty() bool { return slices.ContainsFunc(p.Counters, CounterHistory.Faulty) }

// Of returns the course of a counter. It is all zero for one that never counted.
func (p *PortCounters) Of(c Counter) CounterHistory {
	if i := slices.IndexFunc(p.Counters, func(h CounterHistory) bool { return h.Counter == c }); i >= 0 {
		return p.Counters[i]
	}
	return CounterHistory{Counter: c}
}

// CountersRose is the event of a reading in which counters of a port are higher than in the one before.
type CountersRose struct {
	pcaps.Mark
	// Since is the reading before.
	Since pcaps.Mark
	// By holds the growth of each counter, indexed by Counter.
	By [XmitWait + 1]uint64
	// Relinked says that the link went down or up in between.
	Relinked bool
	// Port sums up the readings so far, without Samples.
	Port PortCounters
}
