package flow

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/madcap/madcap/decode"
)

// MaxSubjects bounds the subjects of a finding.
const MaxSubjects = 4096

// Subject is a port or an address that a finding is about. What the capture does not tell is zero.
type Subject struct {
	Name           string
	GUID, NodeGUID decode.GUID
	LID            decode.LID
	IP             netip.Addr
	// Route is set if the capture does not show which port it leads to.
	Route string
}

// SubjectOf returns who an endpoint is.
func SubjectOf(e Endpoint) Subject {
	s := Subject{Name: e.Name, GUID: e.GUID, NodeGUID: e.NodeGUID, IP: e.IP, Route: e.Route}
	if e.LID != decode.PermissiveLID {
		s.LID = e.LID
	}
	return s
}

// Endpoint returns the subject as the end of a flow.
func (s Subject) Endpoint() Endpoint {
	return Endpoint{Name: s.Name, GUID: s.GUID, NodeGUID: s.NodeGUID, LID: s.LID, IP: s.IP, Route: s.Route}
}

// Address returns the address that most captures would show of it: "LID 14", "192.0.2.1", a GUID or a route.
func (s Subject) Address() string {
	if s.LID == 0 && !s.IP.IsValid() && s.GUID != 0 {
		return s.GUID.String()
	}
	return s.Endpoint().Address()
}

// String returns the address, after the name or IP address where one is known.
func (s Subject) String() string {
	if s.LID == 0 && !s.IP.IsValid() && s.GUID != 0 {
		return strings.TrimPrefix(s.Name+", "+s.Address(), ", ")
	}
	return s.Endpoint().String()
}

// Equal is ==. It lets packages that compare by reflection, such as go-cmp, handle a finding.
func (s Subject) Equal(other Subject) bool { return s == other }

// Compare orders subjects by their addresses.
func (s Subject) Compare(other Subject) int {
	return cmp.Or(cmp.Compare(s.LID, other.LID), s.IP.Compare(other.IP), cmp.Compare(s.GUID, other.GUID), cmp.Compare(s.Route, other.Route))
}

// Key names a problem, whichever capture shows it. It has three parts with colons between them: the rule, a
// digest of what tells its problems apart besides hosts, and a digest of the GUIDs, or else addresses, of the hosts that have it.
type Key string

// NewKey returns the key of a rule's problem.
func NewKey(rule string, what []string, who []Subject) Key {
	digest := func(words []string) []byte {
		sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
		return sum[:4]
	}
	var addresses []string
	for _, s := range who {
		address := s.Address()
		if s.GUID != 0 { // which outlasts the port's LID
			address = s.GUID.String()
		}
		addresses = append(addresses, address)
	}
	slices.Sort(addresses)
	return Key(fmt.Sprintf("%s:%x:%x", rule, digest(what), digest(slices.Compact(addresses))))
}

// Problem returns the key without the part for the hosts.
func (k Key) Problem() string { return string(k[:max(0, strings.LastIndexByte(string(k), ':'))]) }
