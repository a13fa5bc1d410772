package cm

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/store"
)

// terms is a flow.Request in half the room.
type terms struct {
	ServiceID                                   decode.ServiceID
	CAGUID                                      decode.GUID
	QPN                                         decode.QPN
	StartingPSN                                 decode.PSN
	private                                     store.Packed
	PKey                                        decode.PKey
	TransportService                            decode.TransportService
	MTU                                         decode.MTU
	ResponderResources, InitiatorDepth          uint8
	RetryCount, RNRRetryCount, MaxCMRetries     uint8
	RemoteCMTimeout, LocalCMTimeout, AckTimeout decode.Timeout
	Cut, HasIPHeader                            bool
}

func (t *Tracker) keepRequest(c *connection, r *flow.Request) {
	c.request = terms{
		r.ServiceID, r.CAGUID, r.QPN, r.StartingPSN, c.request.private, r.PKey, r.TransportService, r.MTU, r.ResponderResources, r.InitiatorDepth,
		r.RetryCount, r.RNRRetryCount, r.MaxCMRetries, r.RemoteCMTimeout, r.LocalCMTimeout, r.AckTimeout, r.Cut, r.HasIPHeader,
	}
	t.private.Pack(&c.request.private, r.Private[:])
}

func (t *Tracker) showRequest(r *flow.Request, c *connection) {
	k := &c.request
	r.ServiceID, r.CAGUID, r.QPN, r.StartingPSN, r.PKey = k.ServiceID, k.CAGUID, k.QPN, k.StartingPSN, k.PKey
	r.TransportService, r.MTU, r.ResponderResources, r.InitiatorDepth = k.TransportService, k.MTU, k.ResponderResources, k.InitiatorDepth
	r.RetryCount, r.RNRRetryCount, r.MaxCMRetries = k.RetryCount, k.RNRRetryCount, k.MaxCMRetries
	r.RemoteCMTimeout, r.LocalCMTimeout, r.AckTimeout = k.RemoteCMTimeout, k.LocalCMTimeout, k.AckTimeout
	r.Cut, r.HasIPHeader = k.Cut, k.HasIPHeader
	t.private.Unpack(r.Private[:], &k.private)
}
