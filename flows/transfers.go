package flows

import (
	"slices"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/fabric"
	"github.com/madcap/madcap/flows/internal/fact"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
	"github.com/madcap/madcap/rmpp"
)

// transfers joins the RMPP reassembler to the other trackers.
type transfers struct {
	*Analyzer
	reassembler                 *rmpp.Reassembler
	transferLimit               fact.Limit
	shedTransfers, shedPayloads int
	used                        bool
	// asked is the request that the segment being added answers.
	asked pcaps.Mark
	// noted holds how far the transfers that have changed have been reported.
	noted  map[*rmpp.Transfer]progress
	header decode.RMPP
	input  rmpp.Packet
	view   fact.Flow
}

type progress struct {
	missing int
	outcome rmpp.Outcome
}

var payloadLimit = fact.Limit{Size: rmpp.DefaultMaxBytes, Of: "bytes held for reassembly", Cost: "some payloads and SA tables were not rebuilt"}

// address packs a host and its transport, so that a transfer gives both back.
func address(host hosts.ID, transport decode.Transport) rmpp.Address {
	return rmpp.Address(transport)<<hosts.Bits | rmpp.Address(host)
}

func party(a rmpp.Address) fact.Party {
	return fact.Party{Host: hosts.ID(a & (1<<hosts.Bits - 1))}
}

func (t *transfers) init(a *Analyzer, maxOpen int) {
	t.Analyzer, t.noted = a, map[*rmpp.Transfer]progress{}
	t.transferLimit = fact.Limit{Size: min(maxOpen, rmpp.DefaultMaxTransfers), Of: "open RMPP transfers", Cost: "the oldest were reported early, so their later segments count as new flows"}
	t.reassembler = rmpp.New(rmpp.Options{OnChange: t.changed, OnData: t.rebuilt, OnEnd: t.over, MaxTransfers: t.transferLimit.Size})
}

// add takes a MAD of a class that may use RMPP, and reports whether no other tracker should.
func (t *transfers) add(p *fact.Packet) bool {
	const throughFlags = 3
	body := p.MAD.LayerPayload()
	if !p.Segmented() {
		return len(body) < throughFlags // it may be an ACK, which would pass for a repeated request
	}
	_ = t.header.DecodeFromBytes(body, gopacket.NilDecodeFeedback) // the reassembler judges a header that is cut
	if t.header.Type == decode.RMPPData {
		t.exchanges.Add(p, true)
	} else {
		t.exchanges.Control(p)
	}
	t.input = rmpp.Packet{
		Mark: p.Mark, Time: p.Time, Src: address(p.Src.Host, p.Transport), Dst: address(p.Dst.Host, p.Transport),
		SourceQP: p.DETH.SourceQP, MAD: &p.MAD,
	}
	t.asked = p.Request.Mark
	step := t.reassembler.Add(&t.input)
	t.used, t.asked = true, pcaps.Mark{}
	if step.Transfer != nil && p.Traced {
		p.Flows = slices.Insert(p.Flows, 0, flow.Membership{ID: transferID(step.Transfer), Forward: step.Forward})
		for i := range p.Flows {
			p.Flows[i].Repeat = step.Repeat
		}
	}
	shedTransfers, shedPayloads := t.reassembler.Shed()
	if shedTransfers > t.shedTransfers {
		t.out.Shed(t.transferLimit, p.Mark)
	}
	if shedPayloads > t.shedPayloads {
		t.out.Shed(payloadLimit, p.Mark)
	}
	t.shedTransfers, t.shedPayloads = shedTransfers, shedPayloads
	return true
}

func (t *transfers) advance(now time.Duration) {
	if t.used {
		t.reassembler.Advance(now)
	}
}

func (t *transfers) close() { t.reassembler.Close() }

func transferID(transfer *rmpp.Transfer) flow.ID {
	return flow.ID{Kind: flow.RMPP, Frame: transfer.First.Frame}
}

// viewOf shows a transfer as a flow, in memory that the next call reuses.
func (t *transfers) viewOf(transfer *rmpp.Transfer) *fact.Flow {
	t.view = fact.Flow{
		Parties: [2]fact.Party{party(transfer.Sender), party(transfer.Receiver)},
		Flow: flow.Flow{
			ID: transferID(transfer), Outcome: flow.Outcome(transfer.Outcome.String()), Transport: decode.Transport(transfer.Sender >> hosts.Bits),
			Start: transfer.Start.UTC(), First: transfer.First, Last: transfer.Last, Retransmissions: transfer.Retransmissions, Transfer: transfer,
		},
	}
	return &t.view
}

// catchUp reports the missing frames and the outcome of a transfer, as far as they are news.
func (t *transfers) catchUp(transfer *rmpp.Transfer) progress {
	before := t.noted[transfer]
	for _, m := range transfer.Missing[before.missing:] {
		from, to := party(transfer.Receiver), party(transfer.Sender)
		if m.FromSender {
			from, to = to, from
		}
		t.out.Missing(fact.Missing{Mark: m.Mark, From: from.Host, To: to.Host, MaybeEarlier: m.MaybeEarlier, What: m.What, Flow: transferID(transfer)})
	}
	if t.out.Progressed != nil && transfer.Outcome != before.outcome {
		t.out.Progressed(t.viewOf(transfer))
	}
	return progress{len(transfer.Missing), transfer.Outcome}
}

func (t *transfers) changed(transfer *rmpp.Transfer) {
	t.noted[transfer] = t.catchUp(transfer)
	t.out.Changed(t.viewOf(transfer))
}

func (t *transfers) over(transfer *rmpp.Transfer) {
	t.catchUp(transfer)
	delete(t.noted, transfer)
	t.out.Ended(t.viewOf(transfer))
}

// rebuilt gives the records of an SA table to the subnet.
func (t *transfers) rebuilt(transfer *rmpp.Transfer) {
	if transfer.Class != decode.ClassSA || !transfer.Method.IsResponse() || decode.Transport(transfer.Sender>>hosts.Bits) != decode.InfiniBand {
		return
	}
	if transfer.Miscounted() {
		return // any bytes, a key's too, could be taken for a LID or a GUID
	}
	count, _ := transfer.RecordCount()
	t.subnet.Records(fabric.Answer{
		SA: t.subnet.Party(party(transfer.Sender).Host), Requester: t.subnet.Party(party(transfer.Receiver).Host),
		Attribute: transfer.Attribute, Asked: t.asked, Count: count, Records: transfer.Records(),
	})
	t.models.Records(transfer.Attribute, transfer.Records())
}
