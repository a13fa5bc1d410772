package rules

import (
	"cmp"
	"fmt"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/ulp"
)

// guess explains a reason. In both texts %[1]s is the end that refused and %[2]s the other.
type guess struct{ means, next string }

var (
	pathRefused      = guess{"%[1]s does not accept that value in the path that %[2]s proposed.", "Compare the path in the REQ with what `saquery --src-to-dst SLID:DLID` returns and with the QoS settings of %[1]s."}
	alternateRefused = guess{"%[1]s cannot use the alternate path that %[2]s proposed.", "Check the alternate path, or connect without path migration."}
	forgotten        = guess{"%[1]s does not know this connection: it has rebooted or has already dropped it.", "Look for a restart or an earlier timeout in the logs of %[1]s."}
	datagramOnly     = guess{"%[2]s asked for the reliable datagram service, which %[1]s cannot give.", "Connect with RC."}
	redirected       = guess{"%[1]s tells %[2]s to connect to another port. That is no fault.", "If no REQ to the other port follows, the client does not follow redirects."}
)

var reasons = map[decode.RejectReason]guess{
	1: {"%[1]s has no queue pair left. IPoIB in connected mode without an SRQ says so at its limit.", "On %[1]s look at `rdma resource show` and, for IPoIB, at max_nonsrq_conn_qp."},
	2: datagramOnly, 11: datagramOnly,
	3: {"%[1]s is out of memory or of connection slots.", "On %[1]s look at `rdma resource show` and the kernel log."},
	4: {"%[1]s gave up waiting, or its program exited.", "Look at the logs of %[1]s for a timeout, and at why %[2]s was slow."},
	5: {"%[1]s does not offer this kind of request.", "Check that both ends run compatible versions of the protocol."},
	6: forgotten, 7: forgotten,
	9:  {"%[1]s does not take the transport (RC, UC or XRC) that %[2]s asked for.", "Set both ends to the same queue pair type."},
	10: {"%[1]s still has a connection with that QPN of %[2]s.", "See the cm-stale-connection finding."},
	12: {"The REQ's remote GID is not one of %[1]s, or that port lacks the REQ's P_Key, or it has no route back.", "On %[1]s compare the GID and P_Key tables in /sys/class/infiniband with the REQ."},
	13: {"The LID in the REQ's path is not that of %[1]s: %[2]s likely uses an old path record.", "Make %[2]s resolve the path again, and run `madcap fabric` to see the LID history."},
	14: pathRefused, 15: pathRefused, 16: pathRefused, 17: pathRefused, 32: pathRefused,
	18: alternateRefused, 19: alternateRefused, 20: alternateRefused, 21: alternateRefused, 22: alternateRefused, 23: alternateRefused, 33: alternateRefused,
	24: redirected, 25: redirected,
	26: {"%[1]s cannot use the path MTU that %[2]s asked for.", "Compare active_mtu in `ibv_devinfo` at both ends."},
	27: {"%[2]s wants more RDMA reads in flight than %[1]s can serve.", "Lower the initiator depth on %[2]s to max_qp_rd_atom of %[1]s (`ibv_devinfo -v`)."},
	29: {"%[1]s does not accept the RNR retry count.", "Change rnr_retry_count on %[2]s."},
	30: {"%[2]s used a comm ID that %[1]s still holds, likely after a reboot.", "A new attempt with another ID should work; if not, restart the service on %[1]s."},
	31: {"The two ends speak different versions of the CM class.", "Compare their driver versions."},
	35: {"%[1]s refuses the vendor options (ECE) that %[2]s offered.", "Bring both ends to the same driver version, or turn ECE off."},
}

// refusalWords says what a refusal was, why, and what to do.
func refusalWords(c *check.Case, suspects []check.Suspect) (reason, means, next string) {
	r := c.Connection.Refusal
	refuser, refused := who(c, r.By), who(c, r.By.Other())
	reason = fmt.Sprintf("reason %d, %v", r.Reason, r.Reason)
	saw := fmt.Sprintf("The application on %s saw REJECTED status %d.", refused, r.Reason)
	kind := r.Reason
	if c.ID.Kind == flow.SIDR {
		reason = fmt.Sprintf("status %d, %v", r.SIDRStatus, r.SIDRStatus)
		saw = fmt.Sprintf("The application on %s saw UNREACHABLE status %d.", refused, r.SIDRStatus)
		kind = map[decode.SIDRStatus]decode.RejectReason{
			decode.SIDRNoService: decode.RejectInvalidServiceID, decode.SIDRRejected: decode.RejectConsumer, decode.SIDRNoQP: 1,
			decode.SIDRRedirect: decode.RejectPortRedirect, decode.SIDRBadVersion: 31,
		}[r.SIDRStatus]
	}
	switch known, ok := reasons[kind]; {
	case kind == decode.RejectInvalidServiceID:
		means, next = noListener(c, suspects)
	case kind == decode.RejectConsumer:
		var said string
		said, means, next = consumerRefusal(c)
		reason += said
	case kind == decode.RejectInvalidGID && facts(c).Wanted != 0 && len(r.Info) >= len(decode.GID{}) && decode.GID(r.Info).GUID() != facts(c).Wanted:
		means = fmt.Sprintf("The REQ is for port %v, but port %v refused it: %s likely uses a stale LID from a cached path.", facts(c).Wanted, decode.GID(r.Info).GUID(), refused)
		next = fmt.Sprintf("Look the LID up with `ibaddr -G %v`, and make %s resolve the path again.", facts(c).Wanted, refused)
	case ok:
		means, next = fill(known.means, refuser, refused), fill(known.next, refuser, refused)
	default:
		means = fmt.Sprintf("%s refused with a code that Linux does not define.", refuser)
		next = fmt.Sprintf("Look the code up in the documentation of the RDMA stack on %s.", refuser)
	}
	return reason, sentences(means, saw), next
}

// fill formats a text that may use either or none of the two names.
func fill(format, refuser, refused string) string {
	return fmt.Sprintf(format+"%.0[1]s%.0[2]s", refuser, refused)
}

func consumerReason(c *check.Case) ulp.Refusal {
	r := c.Connection.Refusal
	if r.Reason != decode.RejectConsumer && r.SIDRStatus != decode.SIDRRejected || r.Cut || r.By != flow.Responder {
		return ulp.Refusal{}
	}
	// The tracker drops the zeros that pad the private data.
	const privateLen = 148
	padded := make([]byte, privateLen)
	copy(padded, r.Private)
	return ulp.Refused(ulp.RequestOf(c.Connection), padded)
}

func consumerRefusal(c *check.Case) (said, means, next string) {
	r, given := c.Connection.Refusal, consumerReason(c)
	refuser := who(c, r.By)
	means = "The application on " + refuser + " refused the connection; the network is not at fault."
	switch {
	case given.Known:
		said = ": " + given.Words
	case given.Words != "":
		said = ", with private data " + given.Words
	case r.Cut:
		said = " (the capture cut off its private data)"
	case len(r.Private) == 0:
		said = ", with no private data"
		means = "The application on " + refuser + " refused without giving a reason, or failed to set up its queue pair; or the port is open, but not for that address."
	}
	return said, means, cmp.Or(given.Advice, "Read the log of the service on "+refuser+" at that time.")
}

func isRedirect(r *flow.Refusal) bool {
	return r.Reason == decode.RejectCMRedirect || r.Reason == decode.RejectPortRedirect || r.SIDRStatus == decode.SIDRRedirect
}
