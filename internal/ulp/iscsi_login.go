package ulp

import (
	"encoding/binary"
	"fmt"
)

// loginResponse reads an iSCSI PDU behind its iSER header (RFC 7143 section 11.13, RFC 7145), and
// reports whether the login is over.
func loginResponse(data []byte) (denial Denial, done bool) {
	const (
		iserHeaderLen, statusAt = 28, 36
		controlPDU, opcode      = 0x10, 0x23
		initiatorError          = 2 // lower classes are success and redirection
	)
	if len(data) < iserHeaderLen+statusAt+2 || data[0]&0xf0 != controlPDU {
		return denial, false
	}
	pdu := data[iserHeaderLen:]
	if pdu[0]&0x3f != opcode {
		return denial, true
	}
	status := binary.BigEndian.Uint16(pdu[statusAt:])
	if status>>8 < initiatorError {
		return denial, false
	}
	why, known := loginStatuses[status]
	if !known {
		why = cause{"an error", readTargetLog}
	}
	denial = Denial{Reason: fmt.Sprintf("the iSCSI login with status 0x%04x: %s", status, why.words), Advice: why.advice}
	if status == 0x0201 || status == 0x0202 {
		denial.Logged = "24 - iSCSI login failed due to authorization failure"
	}
	return denial, true
}

const (
	readTargetLog = "Read the target's kernel log."
	checkTarget   = "Compare the target's name with what `iscsiadm -m discovery -t sendtargets -p ADDRESS` lists."
)

var loginStatuses = map[uint16]cause{
	0x0200: {"an error of the initiator", readTargetLog},
	0x0201: {"authentication failed", "Compare the CHAP name and secret (node.session.auth.* in iscsiadm) with those of the target's ACL."},
	0x0202: {"the initiator is not authorized for this target", "Add the initiator's name (/etc/iscsi/initiatorname.iscsi) to the ACLs of the target's portal group."},
	0x0203: {"there is no such target", checkTarget},
	0x0204: {"the target has been removed", checkTarget},
	0x0205: {"the iSCSI version is not supported", readTargetLog},
	0x0206: {"too many connections", "Log out of other sessions, or raise the target's MaxConnections."},
	0x0207: {"a parameter is missing", readTargetLog},
	0x0208: {"the connection cannot join the session", readTargetLog},
	0x0209: {"the session type is not supported", "Run discovery over TCP, and use iSER only for the login."},
	0x020a: {"the session does not exist", "Log out and in again."},
	0x020b: {"an invalid request during login", readTargetLog},
	0x0300: {"an error of the target", readTargetLog},
	0x0301: {"the target is unavailable", "Check that the target exists and that its portal group is enabled."},
	0x0302: {"the target is out of resources", readTargetLog},
}
