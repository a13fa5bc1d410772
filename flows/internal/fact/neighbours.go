package fact

import (
	"net/netip"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Neighbours is what ARP and IPv6 neighbour discovery show. Each method returns nil if there is nothing to tell.
type Neighbours interface {
	// Unresolved returns the latest run of questions that a host asked about an address in vain.
	Unresolved(asker hosts.ID, target netip.Addr) *Unresolved
	// AnyUnresolved reports whether there was such a run where the reply would show.
	AnyUnresolved() bool
	// StaleMAC returns the packets that one host sent to a MAC that the other's address had left.
	StaleMAC(src, dst hosts.ID) *StaleMAC
	DuplicateIP(netip.Addr) *DuplicateIP
}

// Vantage says whether a capture would show the replies that an asker is sent.
type Vantage uint8

// The vantages.
const (
	Elsewhere Vantage = iota // it shows only the asker's broadcasts, or the asker has nothing to do with RDMA
	Unsure
	WouldShow
)

// Unresolved is a question for a hardware address that was asked again and again.
type Unresolved struct {
	Status
	Asker, Target netip.Addr
	IPoIB         bool
	VLAN          uint16
	PKey          decode.PKey
	flow.Retries
	// Reply is the answer that ended it, and Before the target's last message before it.
	Reply, Before pcaps.Mark
	Vantage       Vantage
	// From and To are the asker and the target on InfiniBand, as far as they have stated their addresses.
	From, To Party
}

// StaleMAC is the packets that a host sent to an address's old MAC.
type StaleMAC struct {
	Old, New decode.MAC
	// Announced is where the address gave its new MAC, and Healed the sender's first packet to that.
	Announced, Healed pcaps.Mark
	// Sent counts the packets. Its Frames include the first.
	Sent flow.Retries
	// Works says that the old MAC has since sent under the address, as the ports of some bonds do.
	Works bool
}

// DuplicateIP is an address for which two ports answer.
type DuplicateIP struct {
	Status
	IP netip.Addr
	// Asker got the first two answers, and Latest is the latest second answer to anyone.
	Asker   netip.Addr
	Answers [2]Claim
	Latest  pcaps.Mark
	// Count is how many questions were answered twice.
	Count int
	// Stranger says that RDMA traffic was captured, and none of this address.
	Stranger bool
}

// Claim is a port's statement that it has an address. Party is set on InfiniBand.
type Claim struct {
	pcaps.Mark
	Hardware decode.HardwareAddress
	Party    Party
}
