package decode

import (
	"fmt"
	"io"
	"time"

	"github.com/madcap/madcap/internal/text"
)

// PSN is a 24-bit packet sequence number.
type PSN uint32

// Sub returns how far p lies after q, going the short way round.
func (p PSN) Sub(q PSN) int { return int(int32((p-q)<<8) >> 8) }

// TID is the transaction ID that pairs a MAD with its answer.
type TID uint64

func (t TID) String() string { return GUID(t).String() }

// PKey names a partition.
type PKey uint16

func (k PKey) String() string { return fmt.Sprintf("0x%04x", uint16(k)) }

// Partition returns the key without its membership bit.
func (k PKey) Partition() PKey { return k & 0x7fff }

// IsFull reports full membership. Two limited members cannot talk to each other.
func (k PKey) IsFull() bool { return k&0x8000 != 0 }

// QKey admits a datagram to a queue pair.
type QKey uint32

// GeneralQKey is the Q_Key of every MAD on QP 1.
const GeneralQKey QKey = 0x80010000

func (k QKey) String() string { return fmt.Sprintf("0x%08x", uint32(k)) }

// Secret is a management key, such as an M_Key, SM_Key or CC_Key, or half of a ServiceKey. It prints
// and marshals as "hidden" unless it is zero: convert it to see it.
type Secret uint64

func (s Secret) String() string {
	if s == 0 {
		return "0"
	}
	return "hidden"
}

// Format hides the key under every verb.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

// MarshalText hides the key.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// MTU is the code of a path MTU: 1 to 5 for 256 to 4096 bytes.
type MTU uint8

// Bytes returns the size, or 0 for an illegal code.
func (m MTU) Bytes() int {
	if m < 1 || m > 5 {
		return 0
	}
	return 128 << m
}

func (m MTU) String() string {
	if m.Bytes() == 0 {
		return fmt.Sprintf("code %d", uint8(m))
	}
	return fmt.Sprint(m.Bytes())
}

// Rate is the code of a packet rate.
type Rate uint8

var rates = map[Rate]float64{
	2: 2.5, 3: 10, 4: 30, 5: 5, 6: 20, 7: 40, 8: 60, 9: 80, 10: 120, 11: 14, 12: 56, 13: 112,
	14: 168, 15: 25, 16: 100, 17: 200, 18: 300, 19: 28, 20: 50, 21: 400, 22: 600, 23: 800, 24: 1200,
}

// Gbps returns the rate, or 0 for an illegal code. The codes are in no order.
func (r Rate) Gbps() float64 { return rates[r] }

func (r Rate) String() string {
	if r.Gbps() == 0 {
		return fmt.Sprintf("code %d", uint8(r))
	}
	return fmt.Sprint(r.Gbps(), " Gb/s")
}

// Selector says how the SA is to compare an MTU, rate or lifetime.
type Selector uint8

// The selectors.
const (
	SelectGreater Selector = iota
	SelectLess
	SelectExactly
	SelectBest
)

var selectorNames = map[Selector]string{SelectGreater: "more than", SelectLess: "less than", SelectExactly: "exactly", SelectBest: "best"}

func (s Selector) String() string { return nameOr(selectorNames, s, "selector %d") }

// Timeout is an exponent t that stands for 4.096 µs × 2^t.
type Timeout uint8

// Duration returns the time that the exponent stands for.
func (t Timeout) Duration() time.Duration { return 4096 << min(t, 31) }

func (t Timeout) String() string {
	return fmt.Sprintf("%d (%v)", uint8(t), text.Duration(t.Duration()))
}

// nameOr looks a code up, and falls back on a format that takes its number.
func nameOr[T ~uint8 | ~uint16](names map[T]string, code T, format string) string {
	if name, ok := names[code]; ok {
		return name
	}
	return fmt.Sprintf(format, uint16(code))
}
