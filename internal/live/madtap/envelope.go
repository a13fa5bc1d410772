package madtap

import (
	"encoding/binary"
	"net/netip"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
)

// From Linux's include/rdma/ib_verbs.h.
const (
	gidTypeRoCEv2 = 2 // enum ib_gid_type

	hasGRH         = 1 // enum ib_wc_flags
	hasNetworkType = 1 << 6

	networkIPv4 = 2 // enum rdma_network_type
)

const (
	fullMember  = 0x8000
	protocolUDP = 17
	// ipv4At is where an IPv4 header lies in the space of a GRH.
	ipv4At = 20
)

// envelope is the addresses around a MAD.
type envelope struct {
	transport    decode.Transport
	slid, dlid   decode.LID
	sl           uint8
	global       bool
	sgid, dgid   decode.GID
	flowLabel    uint32
	trafficClass uint8
	hopLimit     uint8
	pkey         decode.PKey
	qkey         decode.QKey
	from, to     decode.QPN
}

// directed is the envelope of an SMP whose whole route is directed.
var directed = envelope{transport: decode.InfiniBand, slid: decode.PermissiveLID, dlid: decode.PermissiveLID, pkey: 0xffff}

func (e *envelope) setKeys(p *port, r *record) {
	e.pkey = p.pkey(r.pkeyIndex)
	if r.qp != decode.SubnetQP {
		e.qkey = decode.GeneralQKey
	}
}

// sender is the way back.
func (e *envelope) sender() peer {
	to := peer{gid: e.sgid, lid: e.slid, sl: e.sl, pathBits: uint8(e.dlid), hopLimit: e.hopLimit}
	if e.global {
		to.global = 1
	}
	return to
}

func outbound(p *port, r *record, to *peer) envelope {
	e := envelope{
		global: to.global != 0, sgid: r.ownGID, dgid: to.gid, flowLabel: to.flowLabel, trafficClass: to.trafficClass,
		hopLimit: to.hopLimit, sl: to.sl, from: r.qp, to: r.peerQP,
	}
	e.setKeys(p, r)
	// A Q_Key with its top bit set stands for that of the queue pair.
	if r.qp != decode.SubnetQP && r.qkey>>31 == 0 {
		e.qkey = r.qkey
	}
	switch {
	case p.native() && to.lid == decode.PermissiveLID:
		e.transport, e.slid, e.dlid = decode.InfiniBand, to.lid, to.lid
	case p.native():
		e.transport, e.slid, e.dlid = decode.InfiniBand, p.lid(to.pathBits), to.lid
	case r.gidType == gidTypeRoCEv2:
		e.transport = decode.RoCEv2
	default:
		e.transport = decode.RoCEv1
	}
	return e
}

func inbound(p *port, r *record) envelope {
	e := envelope{global: r.completionFlags&hasGRH != 0, sl: r.peer.sl, from: r.peerQP, to: r.qp}
	e.setKeys(p, r)
	// The completion does not tell the sender's membership. It was full unless the port's own is.
	e.pkey |= fullMember

	var grh decode.GRH
	_ = grh.DecodeFromBytes(r.grh[:], gopacket.NilDecodeFeedback) // it is whole
	e.sgid, e.dgid, e.flowLabel, e.trafficClass, e.hopLimit = grh.SGID, grh.DGID, grh.FlowLabel, grh.TrafficClass, grh.HopLimit
	switch {
	case p.native() && r.peer.lid == decode.PermissiveLID:
		e.transport, e.slid, e.dlid = decode.InfiniBand, r.peer.lid, r.peer.lid
	case p.native():
		e.transport, e.slid, e.dlid = decode.InfiniBand, r.peer.lid, p.lid(r.peer.pathBits)
	case r.cameByIPv4():
		ip := r.grh[ipv4At:]
		e.transport, e.flowLabel, e.trafficClass, e.hopLimit = decode.RoCEv2, 0, ip[1], ip[8]
		e.sgid, e.dgid = netip.AddrFrom4([4]byte(ip[12:])).As16(), netip.AddrFrom4([4]byte(ip[16:])).As16()
	case grh.Next == protocolUDP:
		e.transport = decode.RoCEv2
	default:
		e.transport = decode.RoCEv1
	}
	return e
}

// cameByIPv4 goes by the checksum if the driver does not say, as the bytes before an IPv4 header may be anything.
func (r *record) cameByIPv4() bool {
	const ipv4WithoutOptions = 0x45
	if r.completionFlags&hasNetworkType != 0 {
		return r.networkType == networkIPv4
	}
	var sum uint32
	for at := ipv4At; at < len(r.grh); at += 2 {
		sum += uint32(binary.BigEndian.Uint16(r.grh[at:]))
	}
	return r.grh[ipv4At] == ipv4WithoutOptions && (r.grh[0]>>4 != 6 || sum%0xffff == 0)
}

// arrivals remembers the latest MADs received, for sends whose address handle is older than the tap.
type arrivals struct {
	ring [256]struct {
		transaction
		from peer
	}
	next uint8
}

func (a *arrivals) add(t transaction, from peer) {
	a.ring[a.next].transaction, a.ring[a.next].from = t, from
	a.next++
}

// destination works out where a MAD goes if its address handle was made unseen.
func (a *arrivals) destination(p *port, r *record) (to peer, known bool) {
	if r.peer.maker != madeUnseen {
		return r.peer, true
	}
	const directedLIDsAt = 32
	if r.class() == decode.ClassSubnetDirected && binary.BigEndian.Uint32(r.mad[directedLIDsAt:]) == 0xffffffff {
		return peer{lid: decode.PermissiveLID}, true
	}
	t := transactionOf(p, r)
	for age := range len(a.ring) {
		if arrival := &a.ring[a.next-1-uint8(age)]; arrival.transaction == t {
			return arrival.from, true
		}
	}
	var req decode.REQ
	switch {
	case r.class() == decode.ClassSA && p.native() && !r.method().IsResponse() && r.method() != decode.MethodReport:
		// ib_sa keeps one handle for as long as the subnet manager stays.
		return peer{lid: p.SMLID, sl: p.SMSL}, true
	case r.class() == decode.ClassCM && r.attribute() == decode.AttrREQ && req.DecodeFromBytes(r.mad[decode.MADHeaderLen:], gopacket.NilDecodeFeedback) == nil:
		path := &req.Primary
		return peer{gid: path.RemoteGID, lid: path.RemoteLID, sl: path.SL, pathBits: uint8(path.LocalLID), hopLimit: path.HopLimit}, true
	}
	return peer{}, false
}
