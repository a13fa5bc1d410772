package outages

import (
	"cmp"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric/model"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/pcaps"
)

// review finds the switches that no link leads to any more, and those that are back.
func (m *Model) review() {
	if !m.changed && len(m.open) == 0 {
		return
	}
	m.changed = false
	here, _ := m.bus.Here()
	if !fact.IsSwitch(here.Port) {
		return
	}
	reached, border := m.reach(here.Port)
	m.open = slices.DeleteFunc(m.open, func(loss *fact.SwitchLoss) bool { return m.closeIfBack(loss, reached) })

	var found []*fact.SwitchLoss
	bySwitch := map[*flow.Port]*fact.SwitchLoss{}
	for _, c := range border {
		far, o := c.Far.Port, m.latest(c.Near)
		if reached[far] || o == nil || o.Up.Seen() || o.Loss != nil && !o.Loss.Final || m.lasting(far) != nil {
			continue
		}
		if bySwitch[far] == nil {
			bySwitch[far] = &fact.SwitchLoss{Switch: far}
			found = append(found, bySwitch[far])
		}
		bySwitch[far].Links = append(bySwitch[far].Links, o)
	}
	found = slices.DeleteFunc(found, func(loss *fact.SwitchLoss) bool { return !m.confirm(loss) })
	m.spread(found, reached)
	if len(reached) == 1 && len(found) > 1 {
		found = []*fact.SwitchLoss{m.strand(here.Port, found)}
	}
	for _, loss := range found {
		for _, o := range loss.Links {
			m.excuse(o, loss)
		}
		m.open = append(m.open, loss)
		m.bus.Out.Post(loss)
	}
}

// reach returns the switches that links lead to from one, and their links to other switches that are down.
func (m *Model) reach(from *flow.Port) (reached map[*flow.Port]bool, border []fact.Cable) {
	reached = map[*flow.Port]bool{from: true}
	for queue := []*flow.Port{from}; len(queue) > 0; queue = queue[1:] {
		for _, c := range m.bus.Cables(queue[0]) {
			switch {
			case !c.ToSwitch():
			case c.State == decode.PortDown:
				border = append(border, c)
			case !reached[c.Far.Port]:
				reached[c.Far.Port] = true
				queue = append(queue, c.Far.Port)
			}
		}
	}
	return reached, border
}

// confirm keeps the links that went down together, and reports whether no link that the capture lacks can lead to the switch.
func (m *Model) confirm(loss *fact.SwitchLoss) bool {
	slices.SortFunc(loss.Links, func(a, b *fact.Outage) int { return cmp.Compare(a.Down.Frame, b.Down.Frame) })
	last := loss.Links[len(loss.Links)-1]
	loss.Links = slices.DeleteFunc(loss.Links, func(o *fact.Outage) bool {
		return o.Down.Frame < last.LastUp.Frame && last.Down.At-o.Down.At > trapDelay
	})
	if m.bus.LastSeen(loss.Switch).Frame > last.Down.Frame {
		return false
	}
	cables := m.bus.Cables(loss.Switch)
	unexplored := slices.ContainsFunc(cables, func(c fact.Cable) bool { return !c.Seen.Seen() || c.Up() && c.Far.Port == nil })
	return len(loss.Links) > 1 || !unexplored
}

// spread gives each port that is cut off to the nearest switch that was lost.
func (m *Model) spread(found []*fact.SwitchLoss, reached map[*flow.Port]bool) {
	var queue []*flow.Port
	for _, loss := range found {
		m.behind[loss.Switch] = model.Recent(m.behind[loss.Switch], loss)
		queue = append(queue, loss.Switch)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		loss := m.lasting(queue[0])
		for _, c := range m.bus.Cables(queue[0]) {
			far := c.Far.Port
			if far == nil || c.State == decode.PortDown || reached[far] {
				continue
			}
			if other := m.lasting(far); other != nil {
				if other != loss && slices.Contains(found, other) {
					loss.With, other.With = other.Switch, loss.Switch
				}
				continue
			}
			m.behind[far] = model.Recent(m.behind[far], loss)
			if c.ToSwitch() {
				loss.Switches = append(loss.Switches, far)
				queue = append(queue, far)
			} else {
				loss.Hosts = append(loss.Hosts, far)
			}
		}
	}
}

// strand makes one loss of several that show only that the first switch has lost its links to them.
func (m *Model) strand(first *flow.Port, found []*fact.SwitchLoss) *fact.SwitchLoss {
	all := &fact.SwitchLoss{Switch: first, Stranded: true}
	for _, loss := range found {
		all.Links = append(all.Links, loss.Links...)
		all.Hosts = append(all.Hosts, loss.Hosts...)
		all.Switches = append(append(all.Switches, loss.Switch), loss.Switches...)
	}
	for _, p := range slices.Concat(all.Hosts, all.Switches) {
		m.behind[p][len(m.behind[p])-1] = all
	}
	return all
}

func (m *Model) closeIfBack(loss *fact.SwitchLoss, reached map[*flow.Port]bool) bool {
	lost := loss.Switch
	if loss.Stranded {
		lost = loss.Switches[0]
	}
	var back pcaps.Mark
	if heard := m.bus.LastSeen(lost); heard.Frame > loss.Links[len(loss.Links)-1].Down.Frame {
		back = heard
	}
	for _, o := range loss.Links {
		if o.Up.Seen() && (reached[lost] || loss.Stranded) && (!back.Seen() || o.Up.Frame < back.Frame) {
			back = o.Up
		}
	}
	if !back.Seen() {
		return false
	}
	loss.Back, loss.Final = back, true
	m.changed = true
	m.bus.Out.Post(loss)
	return true
}
