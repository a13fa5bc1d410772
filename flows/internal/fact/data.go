package fact

import (
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// RepeatsForTrouble is how many repeats of a request, or RNR NAKs for it, are more than bad luck.
const RepeatsForTrouble = 3

// MostRetries is the largest retry count that a queue pair can have. As an RNR retry count it means no limit.
const MostRetries = 7

// Serious reports whether a connection's trouble is more than a stray loss.
func Serious(t *flow.DataTrouble) bool {
	return t != nil && (t.Exhausted || t.Count >= RepeatsForTrouble || t.NAK.IsFatal() || t.NAKs.Count >= RepeatsForTrouble)
}

// LoneQP is trouble on a reliable connection whose set-up the capture does not show.
type LoneQP struct {
	Status
	Src, Dst Party
	QPN      decode.QPN
	Trouble  flow.DataTrouble
	Stall    Stall
}

// Stall is what causes need to know of a flow.DataTrouble. It describes the path as it was at the last try.
type Stall struct {
	// Since is the first packet that shows the trouble, and Until the latest.
	Since, Until pcaps.Mark
	Transport    decode.Transport
	PKey         decode.PKey
	VLAN         uint16
	// Known says that the request was captured. Bytes is then its data, or with More only that of one of its packets.
	Known, More bool
	Bytes       int
	// Midway says that the trouble is with a later packet of the request than its first.
	Midway bool
	// Payload is the size after the BTH of the packet that must get through: the request's, or for a read the
	// answer's. It is 0 if unknown.
	Payload int
	// ReadsInFlight counts the reads that were unanswered when a read was sent, with that one.
	ReadsInFlight int
	// Allowed is the retry count, or after an RNR NAK the RNR retry count. It is MostRetries if unknown.
	Allowed int
	// Answer is the latest answer, and Unheard counts those after which the request came again.
	Answer  pcaps.Mark
	Unheard int
	// Overtaken is a response which shows that a later packet arrived.
	Overtaken pcaps.Mark
	// DREP is, for a lone queue pair, the first one between the two hosts after the last try.
	DREP pcaps.Mark
	// Damaged and Intact count the repeats whose ICRC was checked.
	Damaged, Intact int

	// Began is the requester's first data packet to this peer. PeerAnswered is the peer's latest response to it on
	// any queue pair, and PeerHeard the peer's latest packet of any kind.
	Began, PeerAnswered, PeerHeard pcaps.Mark
	// AsLarge is an earlier packet of Payload's size that went the same way, and Smaller the largest below that size.
	// Neither had to be repeated again and again.
	AsLarge, Smaller Sized
	// EmptyPassed is, for a request without payload, an earlier such request that went through.
	EmptyPassed pcaps.Mark
	// SmallStuck is the latest repeat of a small request that is stuck in that direction.
	SmallStuck pcaps.Mark
	// AckLost is the peer's latest repeat of a request that the requester had acknowledged.
	AckLost pcaps.Mark
	// Again says that packets of this size had failed there before.
	Again bool
	// Relapse is filled in for both, if the first packet of this size fails on two connections in turn. It may be nil.
	Relapse *pcaps.Mark
	// Loss is the loss that other requests on the path overcame, or nil.
	Loss *DataLoss
}

// Sized is a packet with its size after the BTH.
type Sized struct {
	pcaps.Mark
	Payload int
}

// Limits of a packet's size after the BTH. Each leaves room for the extended headers.
const (
	SmallPayload    = 256 + 32  // passes wherever a MAD does
	StandardPayload = 1500 - 64 // fits an Ethernet MTU of 1500, with IPv6
)

// DataLoss is the requests from one host to another that got through only when they were sent again.
type DataLoss struct {
	Status
	Src, Dst    Party
	First, Last pcaps.Mark
	Frames      []pcaps.FrameNumber
	// By counts them by how the requester learnt of the loss. Occasions counts those that overlap in time as one.
	By        [LossSigns]int
	Occasions int
	// Cost is how long they waited, by the same index.
	Cost [LossSigns]time.Duration
}

// LossSign is how a requester learns of a loss.
type LossSign uint8

// The signs of loss.
const (
	ByTimeout LossSign = iota
	ByNAK              // a sequence NAK
	ByGap              // a gap in the answer to a read
	LossSigns
)

// Proven reports whether the path loses packets again and again.
func (l *DataLoss) Proven() bool { return l != nil && l.Occasions >= RepeatsForTrouble }

// Path is the data packets from one host to another.
type Path struct {
	Src, Dst Party
	First    pcaps.Mark
	// Requests counts the request packets of reliable connections, and Unreliable the packets that draw no response.
	Requests, Unreliable uint64
	// Answers counts the acknowledgements and read responses that Src sent, and NAKs its refusals.
	Answers, NAKs uint64
	// Responded is the latest of either.
	Responded pcaps.Mark
}

// DataPaths is who sent data to whom.
type DataPaths interface {
	// Paths lists them in the order of their first packets.
	Paths() []*Path
	// Path returns nil if no data went that way.
	Path(src, dst hosts.ID) *Path
}

// ULPRefusal is a refusal by the protocol above RDMA, on a connection that was made.
type ULPRefusal struct {
	pcaps.Mark
	// Asked is the request that was refused, if that is known.
	Asked pcaps.FrameNumber
	// Reason is the same for every client that is refused alike. Detail names what this one asked for.
	Reason, Detail, Logged, Advice string
	// Negotiation says that clients go on to try something else.
	Negotiation bool
}

// Senders tells how the hosts frame their packets.
type Senders interface {
	// Sends returns the one version that a host was heard to send, or NoTransport, and its latest packet.
	Sends(hosts.ID) (decode.Transport, pcaps.Mark)
	// FirstPeer returns where a host's first packet went.
	FirstPeer(hosts.ID) hosts.ID
	// GoodICRC returns a host's first MAD with a correct ICRC, or 0.
	GoodICRC(hosts.ID) pcaps.FrameNumber
	// Translation returns what shows NAT between two hosts, or nil.
	Translation(src, dst hosts.ID) *Translation
}

// Translation is the REQs from one host to another whose addresses were rewritten on the way.
type Translation struct {
	Status
	flow.Retries
	// Outer is the source and destination of the packets, and Inner those that the REQ states.
	Outer, Inner [2]decode.GID
	// Answered says that the server replied. Then it was the capture that was rewritten, not the packets.
	Answered bool
}

// Proven reports whether more than one such REQ came, and none was answered.
func (t *Translation) Proven() bool { return t != nil && t.Count > 1 && !t.Answered }
