package fabric

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// flapWindow is the longest pause between two downs of a link that is flapping.
const flapWindow = 10 * time.Minute

func (s *Subnet) takeLinkState(p *port, number uint8, info *decode.PortInfo, at pcaps.Mark, identified pcaps.FrameNumber) {
	end := s.socket(p, number, at)
	if end == nil || info.State < decode.PortDown {
		return
	}
	state, traps, seen, wasIdentified := end.state, end.traps, end.seen, end.identified
	up := info.State > decode.PortDown
	if speed := info.Speed(); up && (end.width != info.WidthActive || end.speed != speed) {
		s.takeRate(p, number, end, info, at)
	}
	end.state, end.traps, end.seen, end.identified = info.State, s.traps, at, identified
	if up {
		end.upSeen, end.left = at, false
	}
	// A link that went down and came back between two sweeps is in Init again.
	bounced := state == decode.PortActive && info.State == decode.PortInit && traps != s.traps
	// A link that a NodeInfo crossed was up, though this end has not said so.
	if state == 0 && (up || end.peer == nil) || state != 0 && up == (state > decode.PortDown) && !bounced {
		return
	}
	h := end.change
	if h == nil || at.At-max(h.Downs.Last.At, h.Ups.Last.At) > flapWindow {
		if h != nil {
			h.Final = true
			s.out.Post(h)
		}
		h = &fact.LinkChange{First: at, Burst: s.linkChanges.add(at), Evidence: []pcaps.FrameNumber{seen.Frame, wasIdentified}}
		h.Ends = [2]fact.Socket{p.end(number), end.peer.end(end.peerNumber)}
	}
	end.change, end.changed, h.Up = h, at, up
	if !up || bounced {
		end.downs++
		fact.AddRetry(&h.Downs, at)
		outage := &fact.Outage{Ends: [2]fact.Socket{p.end(number), end.peer.end(end.peerNumber)}, LastUp: seen, Down: at, Change: h}
		if far := end.peer.peekSocket(end.peerNumber); !bounced {
			outage.LastUp = later(seen, far.upSeen)
		}
		s.stateWatcher.LinkDown(outage)
	}
	if up {
		fact.AddRetry(&h.Ups, at)
		s.stateWatcher.LinkUp(p.end(number), at)
	}
	if len(h.Evidence) < flow.MaxFrames {
		h.Evidence = append(h.Evidence, identified)
	}
	s.out.Post(h)
	s.explainTrap(p, at)
	if peer, downs := end.peer, end.downs; peer != nil {
		if far := s.socket(peer, end.peerNumber, at); far != nil {
			far.state, far.change, far.downs = min(info.State, decode.PortInit), h, downs
		}
		peer.gone = !up && peer.Type != decode.NodeSwitch
		s.explainTrap(peer, at)
	}
}

// takeRate takes a report that gives a socket a new width or speed.
func (s *Subnet) takeRate(p *port, number uint8, end *socket, info *decode.PortInfo, at pcaps.Mark) {
	const fourLanes = 2
	was := flow.LinkRate{Width: end.width, Speed: end.speed}
	end.width, end.speed, end.mtu = info.WidthActive, info.Speed(), info.MTUCap
	supported := decode.LinkSpeed(info.ExtendedSpeedSupported)<<4 | decode.LinkSpeed(info.SpeedSupported)
	end.atBest = supported != 0 && supported>>1 < end.speed && info.ExtendedSpeed2Supported == 0
	end.narrow = info.WidthSupported != 0 && info.WidthSupported&fourLanes == 0
	// The other end may have told of the change already.
	if far := end.peer.peekSocket(end.peerNumber); far.width != end.width || far.speed != end.speed || was.Gbps() == 0 {
		s.rateWatcher.RateChanged(p.end(number), was, end.upSeen, at)
	}
}

func (s *Subnet) explainTrap(p *port, at pcaps.Mark) {
	p.linkedAt = at
	if trap := s.trapsAlone[p.LID]; trap != nil {
		delete(s.trapsAlone, p.LID)
		trap.Withdrawn, trap.Final = at.At-trap.First.At < time.Minute, true
		s.out.Post(trap)
	}
}

func (s *Subnet) takeNotice(n *decode.Notice, at pcaps.Mark) {
	if !n.Generic {
		return
	}
	switch n.Trap {
	case decode.TrapLinkChange:
		s.traps++
		p := s.lid(n.LID).holder
		// The switch at the link's other end may report it after the sweep has found it.
		if s.trapsAlone[n.LID] == nil && (p == nil || !p.linkedAt.Seen() || at.At-p.linkedAt.At > grace) {
			trap := &fact.LinkChange{First: at, Burst: s.linkChanges.add(at)}
			trap.Ends[0].Party = fact.Party{Host: hosts.ID(n.LID), Port: p.public()}
			s.trapsAlone[n.LID] = trap
			s.out.Post(trap)
		}
	case decode.TrapPortOutOfService:
		if p := s.ports[n.GID.GUID()]; p != nil {
			p.gone = true
			if end := s.socket(p, 0, at); end != nil && p.Type != decode.NodeSwitch {
				end.left, end.changed = true, at
			}
		}
	}
}
