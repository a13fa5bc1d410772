package cm

import (
	"math"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/store"
	"github.com/madcap/madcap/internal/ulp"
	"github.com/madcap/madcap/pcaps"
)

// A client with several queues, as of NVMe-oF, makes them in a row: one connection after the other to one service.
const (
	// rowPause is the longest pause between two REQs of a row.
	rowPause = 5 * time.Second
	// rowPatience is how long after the close of its first connection a row is followed.
	rowPatience = 2 * time.Minute
)

// joinRow takes a new attempt, and the one that its client made to that server before.
func (t *Tracker) joinRow(c, before *connection, request *flow.Request) {
	c.row = c.ref
	if before == nil || before.request.ServiceID != c.request.ServiceID || c.first.At-before.first.At > rowPause || before.refusal != nil ||
		before.closed() && (before.inRow == 0 || before.endedBy == flow.Requester) {
		return
	}
	// Each controller has a row of its own, as has the discovery before it.
	if ulp.IsNVMeAdminQueue(request) {
		return
	}
	c.row, c.inRow = before.row, min(before.inRow, math.MaxUint16-1)+1
	first := t.connections.At(c.row)
	if first.endedBy == flow.Responder && first.dreq.Frame > before.first.Frame && first.inRow == 0 && first.dialKey(flow.Requester) == c.dialKey(flow.Requester) {
		t.endRow(c.row)
		t.earlyCloses[c.row] = &fact.EarlyClose{Flow: first.id(), Parties: c.parties, Request: t.bodyOf(first).Request, REQ: first.req, DREQ: first.dreq, Latest: before.first, Before: int(before.inRow)}
		t.rowExpiry.Start(c.row)
	}
	if early := t.earlyCloseOf(c); early != nil {
		early.After++
		early.Latest = c.first
		t.out.Post(early)
	}
}

func (t *Tracker) earlyCloseOf(c *connection) *fact.EarlyClose {
	if len(t.earlyCloses) == 0 || c.inRow == 0 {
		return nil
	}
	// The first connection's place may have gone to another by now.
	if early := t.earlyCloses[c.row]; early != nil && early.Parties[flow.Requester].Host == c.parties[flow.Requester].Host && c.first.At-early.Latest.At <= rowPause {
		return early
	}
	return nil
}

// leaveRow takes the first DREQ of a connection.
func (t *Tracker) leaveRow(c *connection, by flow.Side, at pcaps.Mark) {
	if early := t.earlyCloseOf(c); early != nil && !early.ClosedBy[by].Seen() {
		early.ClosedBy[by] = at
		t.out.Post(early)
	}
}

func (t *Tracker) endRow(row store.Ref) {
	if early := t.earlyCloses[row]; early != nil {
		early.Final = true
		t.out.Post(early)
		delete(t.earlyCloses, row)
	}
}
