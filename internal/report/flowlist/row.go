// Package flowlist makes one row of each flow, and narrows, sorts and folds the rows.
package flowlist

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// Unknown stands for a time or a count that the capture does not give.
const Unknown = -1

// Row is what a list says about a flow. It is much smaller than the flow.
type Row struct {
	ID      flow.ID
	Outcome flow.Outcome
	// StartNano is the timestamp of the first frame, in nanoseconds since 1970.
	StartNano       int64
	At, Duration    time.Duration
	LastFrame       pcaps.FrameNumber
	Src, Dst        *flow.Endpoint // without Port and QPN, which Connection holds
	Retransmissions int
	Rules           []string
	Local           *flow.Local
	Transport       decode.Transport
	// Operation and TID are set for an exchange or a transfer.
	Operation Operation
	TID       decode.TID

	// One of these is set.
	Connection *Connection
	Transfer   *Transfer
	Exchange   *Exchange
}

// Operation is what an exchange or a transfer is about.
type Operation struct {
	Class     decode.Class
	Method    decode.Method
	Attribute decode.Attribute
}

func (o Operation) String() string { return decode.OperationName(o.Class, o.Method, o.Attribute) }

// Exchange is the part of a row that only a request has.
type Exchange struct {
	Latency  time.Duration // or Unknown
	Subject  string
	Modifier uint32
	Status   decode.Status
	Answered bool
}

// Transfer is the part of a row that only an RMPP transfer has.
type Transfer struct {
	Bytes   int64 // or Unknown, and then SHA256 is not set
	Records int   // or Unknown
	SHA256  [sha256.Size]byte
}

// Connection is the part of a row that only a connection or lookup has. Arrays are indexed by flow.Side.
type Connection struct {
	// Requested says that the REQ was captured, and with it the service.
	Requested bool
	ServiceID decode.ServiceID
	Service   string
	// Lifetime runs from the end of the set-up to the DREQ.
	Setup, Lifetime time.Duration // or Unknown
	Ports           [2]uint16
	QPNs            [2]decode.QPN
	CommIDs         [2]decode.CommID
	// Ended says that EndedBy disconnected or refused.
	Ended   bool
	EndedBy flow.Side
	// Reason is the reason of a REJ or the status of a lookup, if ReasonText is set.
	Reason     uint16
	ReasonText string
	RCEvent    string
	// DataRetries counts the repeats of the request that RCEvent is about.
	DataRetries int
}

// Maker makes rows, and allocates only for what it has not met before. The zero value is ready.
type Maker struct {
	latest   parts
	services map[serviceKey]string
}

// parts is a row with all that it points to.
type parts struct {
	row        Row
	ends       [2]flow.Endpoint
	exchange   Exchange
	connection Connection
	transfer   Transfer
}

type serviceKey struct {
	id       decode.ServiceID
	protocol string
}

// Row returns the row of a flow, which is valid until the next call. Call it inside OnFlow.
func (m *Maker) Row(f *flow.Flow) *Row {
	m.fill(&m.latest, f)
	return &m.latest.row
}

func (m *Maker) fill(p *parts, f *flow.Flow) {
	p.ends = [2]flow.Endpoint{f.Src, f.Dst}
	p.row = Row{
		ID: f.ID, Outcome: f.Outcome, Transport: f.Transport, StartNano: f.Start.UnixNano(),
		At: f.First.At, Duration: f.Duration(), LastFrame: f.Last.Frame,
		Src: &p.ends[0], Dst: &p.ends[1], Retransmissions: f.Retransmissions, Rules: f.Rules, Local: f.Local,
	}
	switch {
	case f.Connection != nil:
		p.row.Connection = m.connectionOf(p, f)
	case f.Transfer != nil:
		t := f.Transfer
		p.transfer = Transfer{Bytes: Unknown, Records: Unknown}
		if size, sum, ok := t.Digest(); ok {
			p.transfer.Bytes, p.transfer.SHA256 = size, sum
		}
		if records, ok := t.RecordCount(); ok {
			p.transfer.Records = records
		}
		p.row.Transfer, p.row.Operation, p.row.TID = &p.transfer, Operation{t.Class, t.Method, t.Attribute}, t.TID
	case f.Exchange != nil:
		e := f.Exchange
		p.exchange = Exchange{Latency: orUnknown(e.Latency()), Subject: e.Subject, Modifier: e.Modifier, Status: e.Status, Answered: e.Answer.Seen()}
		p.row.Exchange, p.row.Operation, p.row.TID = &p.exchange, Operation{e.Class, e.Method, e.Attribute}, e.TID
	}
}

func (m *Maker) connectionOf(p *parts, f *flow.Flow) *Connection {
	from, c := f.Connection, &p.connection
	*c = Connection{
		Requested: from.REQ.Seen(), ServiceID: from.Request.ServiceID, CommIDs: from.CommIDs,
		Setup: orUnknown(from.Setup()), Lifetime: lifetime(f), RCEvent: RCEvent(from.Data),
		Ended: f.Outcome == flow.Closed, EndedBy: from.EndedBy,
	}
	if from.Data != nil {
		c.DataRetries = from.Data.Count
	}
	for side := range p.ends {
		end := &p.ends[side]
		c.Ports[side], c.QPNs[side] = end.Port, end.QPN
		end.Port, end.QPN = 0, 0
	}
	if c.Requested {
		c.Service = m.service(ulp.RequestOf(from))
	}
	switch refusal := from.Refusal; {
	case refusal == nil:
	case f.ID.Kind == flow.SIDR:
		c.Ended, c.EndedBy, c.Reason, c.ReasonText = true, refusal.By, uint16(refusal.SIDRStatus), refusal.SIDRStatus.String()
	default:
		c.Ended, c.EndedBy, c.Reason, c.ReasonText = true, refusal.By, uint16(refusal.Reason), refusal.Reason.String()
	}
	return c
}

func (m *Maker) service(upper ulp.Request) string {
	const mostCached = 1 << 12
	key := serviceKey{upper.Service, ulp.Name(upper)}
	name, known := m.services[key]
	if !known {
		if m.services == nil || len(m.services) == mostCached {
			m.services = make(map[serviceKey]string)
		}
		name = ulp.Service(upper)
		m.services[key] = name
	}
	return name
}

func lifetime(f *flow.Flow) time.Duration {
	c := f.Connection
	up := max(c.REP.At, c.RTU.At)
	switch {
	case !c.REP.Seen() && !c.RTU.Seen():
		return Unknown
	case c.DREQ.Seen():
		return max(0, c.DREQ.At-up)
	case c.DREP.Seen():
		return max(0, c.DREP.At-up)
	}
	return Unknown
}

// RCEvent says in a few words what went wrong with a connection's data, if anything did.
func RCEvent(d *flow.DataTrouble) string {
	if d == nil {
		return ""
	}
	sends := fmt.Sprintf("%v x%d", d.Opcode, d.Count+1)
	switch {
	case d.NAKs.Count > 0 || d.NAKs.First.Seen():
		return fmt.Sprintf("%s, %v", sends, d.NAK)
	case d.Answered:
		return sends + ", then answered"
	}
	return sends + ", no response"
}

func orUnknown(d time.Duration, ok bool) time.Duration {
	if !ok {
		return Unknown
	}
	return d
}
