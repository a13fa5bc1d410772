package rules

import (
	"time"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
)

// rerouting is how long after a link was found down its routes may still be in use.
const rerouting = 30 * time.Second

// outageOnTheWay returns the outage of a link that the victim's packets had to cross, or nil.
func outageOnTheWay(v victim) *fact.Outage {
	first, last := v.firstTry(), v.lastTry()
	if v.Symptom == check.Refusal {
		if to := refusedPath(v).To; to != nil && !fact.IsSwitch(to) {
			return v.Outages.During(v.Topology.Cable(to, 0).Near, first, last)
		}
		return nil
	}
	for _, s := range v.ownSockets() {
		// A port that was heard after that has come back unseen.
		if o := v.Outages.During(s, first, last); o != nil && (v.flow == nil || v.flow.Wait.PeerHeard.Frame < o.Down.Frame) {
			return o
		}
	}
	for _, s := range v.crossed() {
		if o := v.Outages.During(s, first, last); o != nil && (v.directedRoute() != "" || first.At < o.Down.At+rerouting) {
			return o
		}
	}
	return nil
}

func linkDownTest(v victim) check.Verdict {
	o := outageOnTheWay(v)
	if o == nil || o.Loss != nil {
		return impossible
	}
	verdict := proven(linkSubject(o.Change), "a PortInfo shows it", o.Trap, o.Down)
	verdict.Severity, verdict.Detail = flow.Warning, o
	if v.exchange() == nil && v.Symptom != check.Delay {
		verdict.Severity = flow.Error
	}
	return verdict
}

func linkDownWords(v victim) (claim, next string) {
	return "the link " + cableOf(v.View, outageOnTheWay(v).Ends) + " was down", "Check that cable."
}
