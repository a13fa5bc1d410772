package terminal

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/madcap/madcap/decode"
)

// address finds a GID, a GUID or an IPv6 address, which people copy and search for.
var address = regexp.MustCompile(`\b0x[0-9a-f]{16}\b|\b[0-9a-f]{4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}\b`)

// findAddresses spares most texts the slow search: an address has two colons, or is a GUID.
func findAddresses(text string) [][]int {
	const guidLen = len("0x") + 16
	if _, guid, _ := strings.Cut(text, "0x"); len("0x")+len(guid) < guidLen && strings.Count(text, ":") < 2 {
		return nil
	}
	return address.FindAllStringIndex(text, -1)
}

// withNames puts the name of its port after each GID, unless it stands there already or the GID is part of a command.
func (s *Screen) withNames(text string) string {
	if s.PortName == nil || strings.Count(text, ":") < 2 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, found := range address.FindAllStringIndex(text, -1) {
		gid, err := netip.ParseAddr(text[found[0]:found[1]])
		if err != nil || gid.IsMulticast() || strings.Count(text[:found[0]], "`")%2 == 1 {
			continue
		}
		name := s.PortName(decode.GID(gid.As16()).GUID())
		if name == "" || strings.Contains(text[max(0, found[0]-len(name)-len(" (GID ")):found[0]], name) || strings.HasPrefix(strings.TrimLeft(text[found[1]:], " (,"), name) {
			continue
		}
		joint := " (" + name + ")"
		if strings.HasPrefix(text[found[1]:], ")") {
			joint = ", " + name
		}
		out.WriteString(text[done:found[1]] + joint)
		done = found[1]
	}
	return out.String() + text[done:]
}

// outsideAddress moves a place in a line out of the address that it lies in: before it, or after one that starts the line.
func outsideAddress(line string, at int) int {
	for _, found := range findAddresses(line) {
		switch {
		case at <= found[0] || at >= found[1]:
		case found[0] > 0:
			return found[0]
		default:
			return found[1]
		}
	}
	return at
}

// longestAddress returns the width of the longest address in a text.
func longestAddress(text string) (longest int) {
	for _, found := range findAddresses(text) {
		longest = max(longest, found[1]-found[0])
	}
	return longest
}
