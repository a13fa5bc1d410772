package anonymize

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/madcap/madcap/internal/text"
)

// MaxIdentifiers is how many different identifiers a Table holds.
const MaxIdentifiers = 1 << 21

// kind is a sort of identifier. Its values are stored in map files.
type kind string

const (
	kindName    kind = "name"
	kindGUID    kind = "guid" // and the lower half of an IPv6 address
	kindPrefix  kind = "prefix"
	kindMAC     kind = "mac"
	kindAddress kind = "address" // IP address or GID
)

type identifier struct {
	kind  kind
	bytes string
}

// Table gives each identifier a stand-in. Stand-ins are drawn at random, so nothing can be worked
// back from them. Its methods replace an identifier in place.
type Table struct {
	standIns map[identifier]string
	taken    map[identifier]bool
	// keys numbers the keys, and is never saved.
	keys map[uint64]uint64
	// full says that an identifier got no stand-in, and was zeroed.
	full error
}

// NewTable returns an empty table.
func NewTable() *Table {
	return &Table{standIns: map[identifier]string{}, taken: map[identifier]bool{}, keys: map[uint64]uint64{}}
}

func (t *Table) add(k kind, original, standIn string) {
	t.standIns[identifier{k, original}] = standIn
	t.taken[identifier{k, standIn}] = true
}

// standIn looks an identifier up, or else draws until there is a stand-in that is free.
func (t *Table) standIn(k kind, original []byte, draw func() []byte) string {
	const tries = 1000
	if known, ok := t.standIns[identifier{k, string(original)}]; ok {
		return known
	}
	for try := 0; try < tries && len(t.standIns) < MaxIdentifiers; try++ {
		if drawn := string(draw()); !t.taken[identifier{k, drawn}] {
			t.add(k, string(original), drawn)
			return drawn
		}
	}
	t.full = fmt.Errorf("there is no stand-in left for another %s: extract a part of the capture, and anonymize that", k)
	return ""
}

func overwrite(b []byte, with string) { clear(b[copy(b, with):]) }

// replace gives b a stand-in that starts with fixed bytes. Each of the others differs from the original's.
func (t *Table) replace(k kind, b []byte, fixed ...byte) {
	overwrite(b, t.standIn(k, b, func() []byte {
		drawn := bytes.Clone(b)
		for i := copy(drawn, fixed); i < len(b); i++ {
			for drawn[i] == b[i] || drawn[i] == 0 || drawn[i] == 0xff {
				rand.Read(drawn[i : i+1])
			}
		}
		return drawn
	}))
}

// isBlank reports all zeros or all ones, which name nobody.
func isBlank(b []byte) bool { return isZero(b) || bytes.Count(b, []byte{0xff}) == len(b) }

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// Name takes a field of text that ends at its first zero byte.
func (t *Table) Name(field []byte) {
	name, _, _ := bytes.Cut(field, []byte{0})
	if len(name) == 0 {
		clear(field)
		return
	}
	overwrite(field, t.standIn(kindName, []byte(text.Printable(string(name))), func() []byte {
		return bytes.ToLower([]byte("anon-" + rand.Text()[:6]))
	}))
}

// Key numbers the keys from 1, so that a wrong one still differs from the right one. No key stays none.
func (t *Table) Key(b []byte) {
	key := binary.BigEndian.Uint64(b)
	if key != 0 && t.keys[key] == 0 && len(t.keys) < MaxIdentifiers {
		t.keys[key] = uint64(len(t.keys) + 1)
	}
	binary.BigEndian.PutUint64(b, t.keys[key])
}

// ID takes a GUID, or the lower half of an IPv6 address. One that is made from a MAC, as on RoCE, is
// made from that MAC's stand-in.
func (t *Table) ID(b []byte) {
	const local = 0x02
	mac := []byte{b[0] ^ local, b[1], b[2], b[5], b[6], b[7]}
	switch {
	case isBlank(b):
	case b[3] == 0xff && b[4] == 0xfe && mac[0]&1 == 0 && !isBlank(mac):
		overwrite(b, t.standIn(kindGUID, b, func() []byte {
			standIn := bytes.Clone(mac)
			t.MAC(standIn)
			return []byte{standIn[0] ^ local, standIn[1], standIn[2], 0xff, 0xfe, standIn[3], standIn[4], standIn[5]}
		}))
	default:
		t.replace(kindGUID, b, 0xaa)
	}
}

// MAC keeps the addresses that are the same on every network.
func (t *Table) MAC(b []byte) {
	switch start := string(b[:5]); {
	case isBlank(b), start == "\x01\x00\x5e\x00\x00", start == "\x33\x33\x00\x00\x00", start == "\x01\x80\xc2\x00\x00":
	case b[0]&1 != 0:
		t.replace(kindMAC, b, 0xab)
	default:
		t.replace(kindMAC, b, 0xaa)
	}
}

// Prefix takes the upper half of a GID or IPv6 address.
func (t *Table) Prefix(b []byte) {
	switch {
	case isBlank(b), string(b) == "\xfe\x80\x00\x00\x00\x00\x00\x00":
	case b[0] == 0xfe && b[1]&0xc0 == 0x80:
		t.replace(kindPrefix, b, 0xfe, 0x80)
	default:
		t.replace(kindPrefix, b, 0xfd)
	}
}

// IP takes an IPv4 address, an IPv6 address or a GID.
func (t *Table) IP(b []byte) {
	switch ip, _ := netip.AddrFromSlice(b); {
	case ip.Is4In6():
		t.IP(b[12:])
	case isBlank(b), ip == netip.IPv6Loopback(), ip == netip.AddrFrom4([4]byte{127, 0, 0, 1}):
	case ip.Is4() && ip.IsLinkLocalMulticast():
	case ip.Is4() && ip.IsMulticast():
		t.replace(kindAddress, b, 239)
	case ip.Is4() && ip.IsLinkLocalUnicast():
		t.replace(kindAddress, b, 169, 254)
	case ip.Is4():
		t.replace(kindAddress, b, 10)
	case ip.IsMulticast():
		t.group(b)
	default:
		// The halves go apart, so that a GID still holds its port's GUID. The whole is listed for the reader.
		overwrite(b, t.standIn(kindAddress, b, func() []byte {
			halves := bytes.Clone(b)
			t.Prefix(halves[:8])
			t.ID(halves[8:])
			return halves
		}))
	}
}

// group takes a multicast address or MGID. It keeps the scope, IPoIB's signature and P_Key (RFC 4391),
// and the groups that are the same on every network. Others may hold a part of a host's address.
func (t *Table) group(b []byte) {
	fixed := 2
	if signature := binary.BigEndian.Uint16(b[2:]); signature == 0x401b || signature == 0x601b {
		fixed = 6
	}
	if id := b[12:]; isZero(b[fixed:12]) && (isBlank(id) || isZero(id[:3])) {
		return
	}
	t.replace(kindAddress, b, b[:fixed]...)
}
