package fact

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/pcaps"
)

// Refusals is the refusals of one service since it last accepted anyone.
type Refusals struct {
	// Before is the last REP before them, and Back the first after.
	Before, First, Last, Back pcaps.Mark
	// Most is the most that one requester has drawn, up to 255.
	Most int
}

// EarlyClose is a server's closing the first of a client's connections, in a row of them to one service.
type EarlyClose struct {
	Status
	Flow    flow.ID
	Parties [2]Party
	// Request is that of the first connection.
	Request flow.Request
	// REQ and DREQ are the first connection's, and Latest is the last REQ of the row.
	REQ, DREQ, Latest pcaps.Mark
	// Before and After count the other REQs of the row on either side of that DREQ.
	Before, After int
	// ClosedBy holds the first DREQ with which each side ended one of the others.
	ClosedBy [2]pcaps.Mark
}

// Older is a connection that holds the CA GUID and QPN that a newer one gives.
type Older struct {
	ID  flow.ID
	REQ pcaps.Mark
	// Holder is the end that gave them then, with its comm ID.
	Holder Party
	CommID decode.CommID
	// Cleanup is the DREQ that ended it, and Heard the holder's answer to that.
	Cleanup, Heard pcaps.Mark
}
