// Package fact is what the trackers tell the rules. Trackers state what happened; rules judge it.
package fact

import (
	"net/netip"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Party is an address, with the port that held it at the time if that was known.
type Party struct {
	Host hosts.ID
	Port *flow.Port
}

// Identity is the same for every address of one port.
func (p Party) Identity() Party {
	if p.Port != nil {
		return Party{Port: p.Port}
	}
	return p
}

// Flow is a flow with what only rules need. Its Src and Dst get their addresses and names from
// Parties when it is shown.
type Flow struct {
	flow.Flow
	// Parties is indexed by flow.Side.
	Parties [2]Party
	// Ordinary says that nothing unusual has happened to the flow.
	Ordinary bool
	Oddities
}

// Case is a flow before the rules, which find it behind check.Case.Facts.
type Case struct {
	*Flow
	// ips holds the addresses that the flow itself names.
	ips [2]netip.Addr
}

// Show makes the case that of a flow, and names its ends.
func (c *Case) Show(f *Flow, view *View) {
	c.Flow, c.ips = f, [2]netip.Addr{f.Src.IP, f.Dst.IP}
	view.Name(f.Parties[flow.Requester], &f.Src)
	view.Name(f.Parties[flow.Responder], &f.Dst)
}

// Rename gives the ends the names that are known by now.
func (c *Case) Rename(view *View) {
	c.Src = flow.Endpoint{IP: c.ips[flow.Requester], Port: c.Src.Port, QPN: c.Src.QPN}
	c.Dst = flow.Endpoint{IP: c.ips[flow.Responder], Port: c.Dst.Port, QPN: c.Dst.QPN}
	c.Show(c.Flow, view)
}

// Clone returns a copy that outlives the tracker's memory.
func (c *Case) Clone() *Case {
	f := *c.Flow
	f.Flow = *f.Clone()
	return &Case{&f, c.ips}
}

// Oddities is what healthy flows lack.
type Oddities struct {
	Wait  Wait
	Stale *StaleLID
	// Illegal is the first CM message that its state does not allow.
	Illegal Illegal
	// Rival is the attempt that the other end made at the same time.
	Rival Rival
	// Older is the connection that a REJ with reason 10 is about.
	Older Older
	// Refusals is what a refusal by the server is part of.
	Refusals *Refusals
	// DataSilence is that of the peer, at the latest repeat of a data request.
	DataSilence *hosts.Silence
	// Startup is set for a request to an SA that had not answered since a port was set up.
	Startup *Startup
	// NewTIDs says that each try of the Wait had a TID, and so a flow, of its own.
	NewTIDs bool
	// EarlierTries is those tries, if they were in vain and this one was answered.
	EarlierTries *flow.Retries
	// Activates says that the request is a Set(PortInfo) to Active.
	Activates bool
	// Path is what a query for a path asked, if it was refused.
	Path *decode.PathRecord
	// NewRefusal says that the requester had not drawn this status for this request before.
	NewRefusal bool
	// Wanted is the port that a REQ on InfiniBand was meant for.
	Wanted decode.GUID
	// Routed is that port's GID, if it lies behind a router.
	Routed decode.GID
	Join   *Join
	// Stall goes with Connection.Data.
	Stall  *Stall
	Denial *ULPRefusal
	// Table says that the answer came as an RMPP transfer.
	Table bool
}

// RetriesForFailure is how many retries without progress prove that an exchange failed.
const RetriesForFailure = 2

// Wait is a message that was repeated since the flow's last progress.
type Wait struct {
	Message decode.Attribute // in CM
	By      flow.Side
	flow.Retries
	// PeerHeard and PeerAnswered are the other end's latest packet, and the latest REQ of anyone
	// that it had answered, at the time of the last retry.
	PeerHeard, PeerAnswered pcaps.Mark
	// Silence is that of the other end's address at the last retry.
	Silence *hosts.Silence
	// Lossy and LossyBefore are set if the other end has lately given two answers only after a retry.
	Lossy, LossyBefore pcaps.Mark
	// Acknowledged is the MRA with which the other end asked for time.
	Acknowledged pcaps.Mark
	// GaveUp says that the sender's kernel reported a timeout.
	GaveUp bool
}

// Failed reports whether the retries prove that no answer came.
func (w *Wait) Failed() bool { return w.Count >= RetriesForFailure || w.GaveUp }

// Pause returns the mean time between two tries.
func (w *Wait) Pause() time.Duration {
	return max(0, w.Last.At-w.First.At) / time.Duration(max(1, w.Count))
}

// Illegal is a CM message that capture loss cannot explain.
type Illegal struct {
	pcaps.Mark
	Message decode.Attribute
	By      flow.Side
	Why     string
}

// Rival is a connection attempt in the opposite direction.
type Rival struct {
	REQ     pcaps.Mark
	Outcome flow.Outcome
}

// Join is a request to join or leave a multicast group.
type Join struct {
	Asked decode.MCMemberRecord
	Mask  decode.ComponentMask
	// Group is the group as an earlier successful join showed it, or nil.
	Group *decode.MCMemberRecord
}

// Dial is who connects to which service where.
type Dial struct {
	Requester, Responder hosts.ID
	Service              decode.ServiceID
	// CA tells apart the requesters behind one router.
	CA decode.GUID
}

// NewDial returns who makes a request of whom. All LIDs of a port's range count as its first.
func NewDial(parties *[2]Party, r *flow.Request) Dial {
	requester := parties[flow.Requester]
	d := Dial{Requester: requester.base(), Responder: parties[flow.Responder].base(), Service: r.ServiceID}
	if requester.Port == nil && requester.Host < hosts.LocalOrigin {
		d.CA = r.CAGUID
	}
	return d
}

func (p Party) base() hosts.ID {
	if p.Port == nil || p.Host >= hosts.LocalOrigin {
		return p.Host
	}
	return p.Host >> p.Port.LMC << p.Port.LMC
}

// Sent is a flow or an event that comes from one address.
type Sent interface{ Requester() hosts.ID }

// Requester makes it Sent.
func (s *StaleLID) Requester() hosts.ID { return s.Sender.base() }

// Requester returns the address that the flow came from. All LIDs of a port's range count as its first.
func (f *Flow) Requester() hosts.ID { return f.Parties[flow.Requester].base() }

// Dial returns who a CM or SIDR flow is between.
func (f *Flow) Dial() Dial { return NewDial(&f.Parties, &f.Connection.Request) }

// AddRetry records one more repeat.
func AddRetry(r *flow.Retries, at pcaps.Mark) {
	r.Count++
	r.Last = at
	if len(r.Frames) < flow.MaxFrames {
		r.Frames = append(r.Frames, at.Frame)
	}
}
