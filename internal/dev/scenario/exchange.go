package scenario

import (
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Exchange is one request and its answer. It adds the headers that its class calls for.
type Exchange struct {
	From, To *Host
	// MAD is the request's header, and Body its attribute.
	MAD  decode.MAD
	Body []Layer

	SA     decode.SA     // in class SA
	Vendor decode.Vendor // in the classes with an OUI
	MKey   decode.Secret // in an SMP

	// Route is the ports by which a directed-route SMP leaves each hop, and ReturnRoute those by
	// which it enters them. HopPointer says on which link it is captured: 1 is the requester's.
	Route, ReturnRoute decode.Route
	HopPointer         uint8
}

// Ask prepares a request with a fresh TID. It sends nothing.
func (h *Host) Ask(to *Host, class decode.Class, method decode.Method, attribute decode.Attribute, body ...Layer) *Exchange {
	return &Exchange{
		From: h, To: to, Body: body, Vendor: decode.Vendor{OUI: 0x001405},
		MAD: decode.MAD{Class: class, Method: method, Attribute: attribute, TID: h.capture.freshTID()},
	}
}

// AskSA prepares a request to the SA.
func (h *Host) AskSA(sa *Host, method decode.Method, attribute decode.Attribute, mask decode.ComponentMask, record ...Layer) *Exchange {
	e := h.Ask(sa, decode.ClassSA, method, attribute, record...)
	e.SA.ComponentMask = mask
	return e
}

// Request sends the request.
func (e *Exchange) Request() pcaps.FrameNumber { return e.send(e.From, e.To, e.MAD, e.Body) }

// Answer sends a successful answer. Without a body it echoes the request's.
func (e *Exchange) Answer(body ...Layer) pcaps.FrameNumber {
	if body == nil {
		body = e.Body
	}
	return e.send(e.To, e.From, e.answerHeader(0), body)
}

// Fail sends an answer with an error status.
func (e *Exchange) Fail(status decode.Status) pcaps.FrameNumber {
	return e.send(e.To, e.From, e.answerHeader(status), e.Body)
}

// Do sends the request and a successful answer, and returns the answer's frame.
func (e *Exchange) Do(answer ...Layer) pcaps.FrameNumber {
	e.Request()
	return e.Answer(answer...)
}

func (e *Exchange) answerHeader(status decode.Status) decode.MAD {
	mad := e.MAD
	mad.Status, mad.Returning = status, true
	switch mad.Method {
	case decode.MethodSet:
		mad.Method = decode.MethodGetResp
	case decode.MethodTrap:
		mad.Method = decode.MethodTrapRepress
	case decode.MethodGetTraceTable:
		mad.Method = decode.MethodGetTableResp
	default:
		mad.Method |= decode.MethodResponseBit
	}
	return mad
}

func (e *Exchange) send(from, to *Host, mad decode.MAD, body []Layer) pcaps.FrameNumber {
	var headers []Layer
	switch {
	case mad.Class == decode.ClassSubnet:
		headers = []Layer{&decode.SMP{MKey: e.MKey}}
	case mad.Class == decode.ClassSubnetDirected:
		mad.ClassSpecific = uint16(e.HopPointer)<<8 | uint16(len(e.Route))
		entered := e.ReturnRoute
		if !mad.Returning {
			entered = entered[:min(len(entered), max(0, int(e.HopPointer)-1))]
		}
		headers = []Layer{&decode.DirectedSMP{
			MKey: e.MKey, DrSLID: decode.PermissiveLID, DrDLID: decode.PermissiveLID,
			InitialPath: append([]byte{0}, e.Route...), ReturnPath: append([]byte{0}, entered...),
		}}
	case mad.Class == decode.ClassPerf:
		headers = []Layer{&decode.ClassKey{}}
	case mad.Class.UsesRMPP():
		headers = []Layer{&decode.RMPP{}, e.classHeader()}
	}
	return from.Send(to, mad, slices.Concat(headers, body)...)
}
