package flows

import (
	"math"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/clock"
	"github.com/madcap/madcap/flows/internal/fabric"
	"github.com/madcap/madcap/flows/internal/fabric/counters"
	"github.com/madcap/madcap/flows/internal/fabric/groups"
	"github.com/madcap/madcap/flows/internal/fabric/keys"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fabric/outages"
	"github.com/madcap/madcap/flows/internal/fabric/partitions"
	"github.com/madcap/madcap/flows/internal/fabric/rates"
	"github.com/madcap/madcap/flows/internal/fabric/requesters"
	"github.com/madcap/madcap/flows/internal/fabric/routes"
	"github.com/madcap/madcap/flows/internal/fabric/sweeps"
	"github.com/madcap/madcap/flows/internal/fact"
)

// models is the models of a fabric in operation.
type models struct {
	*model.Bus
	subnet     *fabric.Subnet
	sweeps     *sweeps.Model
	outages    *outages.Model
	rates      *rates.Model
	routes     *routes.Model
	counters   *counters.Model
	partitions *partitions.Model
	groups     *groups.Model
	requesters *requesters.Model
	keys       *keys.Model
}

func newModels(subnet *fabric.Subnet, timers *clock.Timers, out *fact.Outbox) *models {
	topology := fabric.NewTopology(subnet)
	bus := model.NewBus(topology, timers, out)
	m := &models{
		Bus: bus, subnet: subnet, sweeps: sweeps.New(bus), outages: outages.New(bus), rates: rates.New(bus), counters: counters.New(bus),
		partitions: partitions.New(bus), groups: groups.New(bus), requesters: requesters.New(bus), keys: keys.New(bus),
	}
	m.routes = routes.New(bus, m.sweeps)
	topology.Watch(m.outages, m.rates)
	bus.SubscribeSMP(decode.AttrMlnxExtendedPortInfo, topology.TakeVendorSpeed)
	return m
}

func (m *models) view() fact.Models {
	return fact.Models{
		Topology: m.Topology, Counters: m.counters, Outages: m.outages, Rates: m.rates, Routes: m.routes,
		Partitions: m.partitions, Groups: m.groups, Sweeps: m.sweeps, Keys: m.keys,
	}
}

// missing passes on a sign of loss. The first answers of a capture may lack their requests without one.
func (m *models) missing(missing fact.Missing) {
	const outstanding = 16
	if missing.Flow.Kind == flow.MAD && !missing.Hint && (!missing.MaybeEarlier || missing.Frame > outstanding) {
		m.routes.Missed(missing.Mark)
	}
}

func (m *models) close() {
	m.keys.Close()
	m.Rest()
}

// fabric returns the subnet with what the models add to it.
func (m *models) fabric() flow.Fabric {
	f := m.subnet.Fabric()
	f.Counters, f.Partitions, f.Groups = m.counters.List(), m.partitions.List(), m.groups.List(m.outages.Absence)
	f.Sweeps, f.Requesters = m.sweeps.List(), m.requesters.List()
	for i := range f.Ports {
		p := m.Port(f.Ports[i].GUID)
		f.Ports[i].Absence, f.Ports[i].LastSeen = m.outages.Absence(p), m.LastSeen(p)
		for _, c := range m.Cables(p) {
			if fact.IsSwitch(p) && c.State == decode.PortDown {
				f.Ports[i].Down = append(f.Ports[i].Down, c.Near.Number)
			}
		}
	}
	_, f.Here = m.Here()
	faulty := map[flow.LinkEnd]bool{}
	for _, c := range f.Counters {
		if c.Faulty() {
			faulty[flow.LinkEnd{GUID: c.Socket.GUID, Number: c.Socket.Number}] = true
		}
	}
	for i := range f.Links {
		l := &f.Links[i]
		slow := m.rates.Slow(fact.Socket{Party: fact.Party{Port: m.Port(l.A.GUID)}, Number: l.A.Number}, math.MaxUint64)
		l.Faulty, l.Degraded = faulty[l.A] || faulty[l.B], slow != nil && !slow.ByDesign
	}
	return f
}

// Route follows the forwarding tables, as the frames so far show them, from one LID to another.
func (a *Analyzer) Route(from, to decode.LID) flow.Route {
	route, _ := a.models.routes.Trace(from, to, math.MaxUint64)
	return route
}
