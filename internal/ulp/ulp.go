// Package ulp reads the private data that upper protocols put into CM messages.
package ulp

import (
	"fmt"
	"slices"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
)

// Request is what a REQ says about the protocol above it. The zero value stands for a REQ that
// was not captured.
type Request struct {
	Service decode.ServiceID
	// Data is the private data after the RDMA-CM header, or nil if it was cut or not captured.
	Data                               []byte
	ViaRDMACM                          bool
	InitiatorDepth, ResponderResources uint8
}

// RequestOf returns what a connection's REQ says.
func RequestOf(c *flow.Connection) Request {
	r := &c.Request
	request := Request{Service: r.ServiceID, ViaRDMACM: r.HasIPHeader, InitiatorDepth: r.InitiatorDepth, ResponderResources: r.ResponderResources}
	if c.REQ.Seen() {
		request.Data = r.ConsumerData()
	}
	return request
}

// Field is one value of private data, in words.
type Field struct{ Name, Value string }

// Refusal is what the private data of a REJ with reason 28 says.
type Refusal struct {
	// Words is empty if the data is all zeros.
	Words string
	// Advice is what to check. It may be empty.
	Advice string
	// Known says that a protocol's own code was decoded.
	Known bool
	// Race says that both sides dialled at once.
	Race bool
	// MaybeRace says that the protocol gives this code for that and for real faults alike. It is a race
	// if the refuser was dialling too.
	MaybeRace bool
	// Negotiation says that the refusal is normal if a success follows.
	Negotiation bool
}

// protocol reads one upper protocol. Any of its functions may be nil. They are given data that may
// be cut or nil, and give nothing for data that is not theirs.
type protocol struct {
	name string
	port uint16 // in the TCP port space; 0 if there is no usual one
	// kernel says that the listener is in the kernel, as with the usual server. listen is how to start it.
	kernel bool
	listen string
	// recognize tells the protocol from a REQ, on any port.
	recognize func(Request) bool
	// marked says that replies and refusals carry a mark, so that they can be read without the REQ.
	marked  bool
	request func(Request) []Field
	reply   func(data []byte) []Field
	refusal func(r Request, data []byte) Refusal
}

// protocols is in the order of how sure recognize is.
var protocols = []*protocol{&ipoib, &lustre, &nfs, &rtrs, &srp, &nvme, &libfabric, &rds, &iser}

// identify goes by content first, since any service can be moved to any port.
func identify(r Request) *protocol {
	for _, p := range protocols {
		if p.recognize != nil && p.recognize(r) {
			return p
		}
	}
	if port, ok := tcpPort(r.Service); ok {
		if i := slices.IndexFunc(protocols, func(p *protocol) bool { return p.port == port }); i >= 0 {
			return protocols[i]
		}
	}
	return nil
}

// candidates returns the protocols that an answer to the request may be in.
func candidates(r Request) []*protocol {
	if p := identify(r); p != nil {
		return []*protocol{p}
	}
	if r.Data != nil {
		return []*protocol{&libfabric} // whose REQ differs between releases, unlike its refusals
	}
	return slices.DeleteFunc(slices.Clone(protocols), func(p *protocol) bool { return !p.marked })
}

// Name returns the protocol that a REQ is for, such as "NVMe-oF", or "" if it is unknown.
func Name(r Request) string {
	if p := identify(r); p != nil {
		return p.name
	}
	port, _ := tcpPort(r.Service)
	return wellKnownPorts[port]
}

// Listener is what is known of the service that a REQ is for.
type Listener struct {
	// InKernel says that it runs in the kernel, which has no listen backlog to fill.
	InKernel bool
	// Fix is what to do on the server if nothing listens (reason 8), to follow "On host07, ". It may be empty.
	Fix string
}

// ListenerOf returns the zero value for an unknown protocol.
func ListenerOf(r Request) Listener {
	if p := identify(r); p != nil {
		return Listener{InKernel: p.kernel, Fix: p.listen}
	}
	return Listener{}
}

// Service names what a REQ wants to reach, such as "port 4420 (NVMe-oF)".
func Service(r Request) string {
	name := Name(r)
	if qpn, ok := ipoibQPN(r.Service); ok {
		return fmt.Sprintf("%s, QPN %v", name, qpn)
	}
	space, port, isPort := r.Service.Port()
	switch {
	case isPort && name == "":
		return fmt.Sprintf("port %d (RDMA CM, %v port space)", port, space)
	case isPort:
		return fmt.Sprintf("port %d (%s)", port, name)
	case name == "":
		return fmt.Sprintf("service %v", r.Service)
	}
	return fmt.Sprintf("service %v (%s)", r.Service, name)
}

// RequestFields opens up the private data of a REQ.
func RequestFields(r Request) []Field {
	if p := identify(r); p != nil && p.request != nil {
		if fields := p.request(r); fields != nil {
			return fields
		}
	}
	return opaqueFields(r.Data)
}

// ReplyFields opens up the private data of the REP that answers a REQ.
func ReplyFields(r Request, data []byte) []Field {
	for _, p := range candidates(r) {
		if p.reply == nil {
			continue
		}
		if fields := p.reply(data); fields != nil {
			return fields
		}
	}
	return opaqueFields(data)
}

// Refused opens up the private data of a REJ with reason 28.
func Refused(r Request, data []byte) Refusal {
	for _, p := range candidates(r) {
		if p.refusal == nil {
			continue
		}
		if refusal := p.refusal(r, data); refusal.Words != "" {
			return refusal
		}
	}
	return Refusal{Words: opaque(data)}
}
