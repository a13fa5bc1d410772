package ulp

const (
	// ShortMessage is the largest payload of a packet that holds a refusal above RDMA.
	ShortMessage = 128
	// AnswerBytes is how much of such a payload is read: the status of an iSCSI login, or an RPC reply with one chunk.
	AnswerBytes = 80
)

// OpeningProtocol is a protocol that may refuse a client after the connection is made.
type OpeningProtocol uint8

// The protocols whose first messages are read.
const (
	NoOpening OpeningProtocol = iota
	nvmeConnect
	iscsiLogin
	rpcCalls
)

// OpeningOf returns the protocol that follows a REQ.
func OpeningOf(r Request) OpeningProtocol {
	switch identify(r) {
	case &nvme:
		return nvmeConnect
	case &iser:
		return iscsiLogin
	case &nfs:
		return rpcCalls
	}
	return NoOpening
}

// Denial is a refusal in one of a connection's first answers.
type Denial struct {
	// Reason is the refusal as a clause, such as "the NVMe Connect: no such subsystem". It is empty if there is none.
	Reason string
	// Detail names what the client asked for, and Logged is what it logs.
	Detail, Logged, Advice string
	// Negotiation says that clients go on to try something else.
	Negotiation bool
}

// Opening reads the first messages of one connection. It allocates only for a refusal.
type Opening struct {
	Protocol OpeningProtocol
	done     bool
	connect  connectCommand
	rpc      rpcExchange
}

// Done reports that no refusal can follow.
func (o *Opening) Done() bool { return o.done }

// Ask takes the start of a message from the client, or of the data that the server has read from it.
func (o *Opening) Ask(data []byte) {
	switch o.Protocol {
	case nvmeConnect:
		o.connect.read(data)
	case rpcCalls:
		o.rpc.call(data)
	}
}

// Answer takes the start of a message from the server, which may have come by RDMA WRITE.
func (o *Opening) Answer(data []byte, written bool) (denial Denial, accepted bool) {
	switch {
	case o.Protocol == rpcCalls:
		return o.rpc.reply(data, written)
	case written:
	case o.Protocol == nvmeConnect:
		o.done = true
		denial = o.connect.completion(data)
	case o.Protocol == iscsiLogin:
		denial, o.done = loginResponse(data)
	}
	return denial, false
}
