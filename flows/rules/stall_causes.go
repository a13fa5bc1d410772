package rules

import (
	"fmt"
	"net/netip"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
)

// untried reports whether nothing shows that the two ends can talk at all.
func (s stall) untried(v victim) bool {
	return v.connection() == nil && !s.PeerAnswered.Seen() && !s.Answered
}

// framing states what the packets show of the GID or P_Key that the requester picked.
func (s stall) framing(v victim) string {
	switch {
	case !s.untried(v):
		return ""
	case !s.PKey.IsFull():
		return fmt.Sprintf("The packets carry P_Key %v, that of a limited member.", s.PKey)
	case s.Transport != decode.RoCEv1 && s.VLAN == 0:
		return ""
	}
	return fmt.Sprintf("The packets are %v%s.", s.Transport, when(s.VLAN != 0, ", tagged with VLAN %d", s.VLAN))
}

var limitedMember = dataCause(58, func(v victim, s stall) check.Verdict {
	return openIf(s.untried(v) && !s.PKey.IsFull())
}, func(v victim, s stall) (string, string) { return bothLimited(v, s.PKey) })

func bothLimited(v victim, key decode.PKey) (claim, next string) {
	return fmt.Sprintf("%s is a limited member of that partition too, and so drops packets with P_Key %v", v.peer(), key),
		fmt.Sprintf("Look for %v in /sys/class/infiniband/*/ports/*/pkeys on both hosts, and give the program that P_Key index; or make one end a full member in partitions.conf.", key|0x8000)
}

const compareGIDs = "List the GIDs on both hosts (`ibv_devinfo -v`, or `show_gids`), and give each program the GID index of a RoCE v2 address on the network that they share."

var oddGID = dataCause(56, func(v victim, s stall) check.Verdict {
	return openIf(s.untried(v) && gidOddity(v, s) != "")
}, func(v victim, s stall) (string, string) {
	return "a program picked the wrong GID index, as " + gidOddity(v, s), compareGIDs
})

// gidOddity says what is suspect about the addresses of RoCE packets. None of it is wrong on every network.
func gidOddity(v victim, s stall) string {
	if s.Transport == decode.InfiniBand {
		return ""
	}
	from, to := endpoint(v.View, s.from).IP, endpoint(v.View, s.to).IP
	switch {
	case from.IsLinkLocalUnicast() || to.IsLinkLocalUnicast():
		return "packets with a link-local GID, which is index 0, cannot cross a router"
	case s.Transport == decode.RoCEv1:
		return "RoCE v1 cannot cross a router"
	case !sameNetwork(from, to):
		return fmt.Sprintf("%v and %v seem to be on different networks", from, to)
	}
	return ""
}

// sameNetwork guesses, as a capture does not show the netmask.
func sameNetwork(a, b netip.Addr) bool {
	bits := 64
	if a.Is4() {
		bits = 24
	}
	network, err := a.Prefix(bits)
	return err == nil && network.Contains(b)
}

var endsDisagree = dataCause(44, func(v victim, s stall) check.Verdict {
	return openIf(s.untried(v) && gidOddity(v, s) == "")
}, func(v victim, s stall) (string, string) {
	if s.Transport == decode.InfiniBand {
		return v.peer() + " has another LID or partition than the program was told",
			"Compare the LID, QPN and P_Key that the programs exchanged with `ibstat` and the P_Key table on " + v.peer() + "."
	}
	return v.peer() + " uses another GID index, and so another VLAN or RoCE version", compareGIDs
})

var emptyDropped = dataCause(46, func(_ victim, s stall) check.Verdict {
	if s.EmptyPassed.Seen() {
		return ruledOut("an earlier one went through", s.EmptyPassed)
	}
	return openIf(s.Known && s.Payload == 0 && !s.isRead() && !s.Answered && s.Transport != decode.InfiniBand)
}, func(victim, stall) (string, string) {
	return "the network drops packets with no payload, as some virtual ones do", "Try the same request with 1 byte of data."
})

var responderDown = dataCause(42, func(v victim, s stall) check.Verdict {
	switch drep := s.drep(v); {
	case s.PeerHeard.At > s.Since.At+lastWords:
		return ruledOut("it was heard meanwhile", s.PeerHeard)
	case drep.Seen():
		return ruledOut("it took part in a disconnect just afterwards", drep)
	}
	return openIf(!s.Answered)
}, func(v victim, _ stall) (string, string) {
	return v.peer() + " is down, or its link is", "On " + v.peer() + " check the port with `rdma link`, and read the kernel log."
})

var dataDropped = dataCause(40, func(victim, stall) check.Verdict { return undecided }, func(v victim, s stall) (string, string) {
	if s.Answered {
		return "the path dropped the request or its answer for that time", findLoss(s.Transport)
	}
	return "the path drops or damages the request or its answer", "Capture on " + v.peer() + " too, to see whether the request arrives intact."
})

var queuePairGone = dataCause(35, func(_ victim, s stall) check.Verdict {
	if s.Answer.Seen() || s.Overtaken.Seen() {
		return ruledOut("it responded", s.Answer, s.Overtaken)
	}
	return openIf(!s.Answered)
}, func(v victim, _ stall) (string, string) {
	return "the queue pair on " + v.peer() + " is not ready, or has failed or gone", "On " + v.peer() + " check its state with `rdma resource show qp`."
})

var oneWayLoss = dataCause(20, func(v victim, s stall) check.Verdict {
	switch {
	case s.answerLost():
		return proven(nil, "a request that comes again after its answer proves that the answer was lost", s.Answer)
	case s.AckLost.Frame > s.Since.Frame && !s.Answer.Seen():
		return proven(nil, v.peer()+" too repeats a request that it was sent an acknowledgement for", s.AckLost)
	}
	return impossible
}, func(v victim, s stall) (string, string) {
	from, to := v.sender(), v.peer()
	if s.answerLost() {
		from, to = to, from
	}
	return fmt.Sprintf("data packets from %s do not reach %s", from, to), findLoss(s.Transport)
})
