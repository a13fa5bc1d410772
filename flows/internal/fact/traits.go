package fact

import (
	"fmt"
	"net/netip"
	"reflect"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/internal/hosts"
	"github.com/madcap/madcap/pcaps"
)

// Mention is a port or an address that a fact speaks of, in whichever way it does.
type Mention struct {
	Party
	IP   netip.Addr
	GUID decode.GUID
}

// Traits is what the types of a value's fields tell about it. So a rule, also one from outside, need not
// say who its findings are about.
type Traits struct {
	Mentions []Mention
	// LIDs may have changed hands, so they count only if no port is known as such.
	LIDs []decode.LID
	// Words is the other values, but for those that would differ in another capture of the same problem.
	Words []string
	// Until is the latest time.
	Until time.Duration

	hasPort bool
}

// TraitsOf reads a value. What lies behind a pointer may go on changing, and gives no Words.
func TraitsOf(value any) (t Traits) {
	const deepestPointer = 2
	if value != nil {
		t.read(reflect.ValueOf(value), deepestPointer, true)
	}
	return t
}

// Named returns the mentions, and the LIDs that count.
func (t *Traits) Named() []Mention {
	list := t.Mentions
	if !t.hasPort {
		for _, lid := range t.LIDs {
			list = append(list, Mention{Party: Party{Host: hosts.ID(lid)}})
		}
	}
	return list
}

func (t *Traits) read(v reflect.Value, pointers int, worded bool) {
	if !v.CanAddr() {
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	// This way an unexported field can be read too.
	pointer := reflect.NewAt(v.Type(), v.Addr().UnsafePointer())
	if t.take(pointer.Interface()) {
		return
	}
	switch v = pointer.Elem(); v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && pointers > 0 {
			t.read(v.Elem(), pointers-1, false)
		}
	case reflect.Interface:
		if !v.IsNil() {
			t.read(v.Elem(), pointers, worded)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			t.read(v.Field(i), pointers, worded)
		}
	case reflect.Array, reflect.Slice:
		if !worded && reflect.Zero(v.Type().Elem()).CanUint() && v.Type().Elem() != reflect.TypeFor[decode.GUID]() {
			return // bytes and frame numbers
		}
		for i := range min(v.Len(), flow.MaxFrames) {
			t.read(v.Index(i), pointers, worded)
		}
	case reflect.Map, reflect.Func, reflect.Chan:
	default:
		if worded && !v.IsZero() { // so a new field does not change every key
			t.Words = append(t.Words, word(v))
		}
	}
}

// word goes by the value, as the name for it may be reworded.
func word(v reflect.Value) string {
	switch {
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanInt():
		return fmt.Sprint(v.Int())
	}
	return fmt.Sprint(v)
}

// take reports whether the type behind a pointer is one that says all there is to say.
func (t *Traits) take(pointer any) bool {
	switch v := pointer.(type) {
	case *Party:
		t.mention(Mention{Party: *v})
	case *hosts.ID:
		t.mention(Mention{Party: Party{Host: *v}})
	case **flow.Port:
		t.mention(Mention{Party: Party{Port: *v}})
	case *flow.Endpoint:
		t.mentionAt(v.LID, Mention{IP: v.IP, GUID: v.GUID})
	case *flow.Manager:
		t.mentionAt(v.LID, Mention{GUID: v.GUID})
	case *netip.Addr:
		t.mention(Mention{IP: *v})
	case *decode.GUID:
		t.mention(Mention{GUID: *v})
	case *decode.GID:
		switch {
		case v.IsMulticast():
		case v.Prefix() == decode.DefaultPrefix || v.GUID() == 0:
			t.mention(Mention{GUID: v.GUID()})
		default:
			t.mention(Mention{IP: v.Addr()})
		}
		return !v.IsMulticast()
	case *decode.LID:
		if v.IsUnicast() {
			t.LIDs = append(t.LIDs, *v)
		}
		return v.IsUnicast()
	case *pcaps.Mark:
		t.Until = max(t.Until, v.At)
	case *pcaps.FrameNumber, *flow.ID, *time.Duration, *time.Time, *decode.TID, *decode.CommID, *decode.QPN, *decode.PSN, *decode.Secret:
	default:
		return false
	}
	return true
}

func (t *Traits) mentionAt(lid decode.LID, m Mention) {
	if lid.IsUnicast() {
		m.Host = hosts.ID(lid)
	}
	t.mention(m)
}

func (t *Traits) mention(m Mention) {
	if m != (Mention{}) {
		t.Mentions = append(t.Mentions, m)
		t.hasPort = t.hasPort || m.Party != Party{}
	}
}

// Subject returns who a mention is by now. A port is given with its LID, however it was reached.
func (v *View) Subject(m Mention) (s flow.Subject) {
	if m.Port == nil && m.GUID != 0 {
		m.Port = v.Port(m.GUID)
	}
	if m.Party == (Party{}) && m.IP.Is6() {
		// A GID reads as an IP address unless it is that of a known port.
		if p := v.Port(decode.GID(m.IP.As16()).GUID()); p != nil {
			m = Mention{Party: Party{Port: p}}
		}
	}
	e := flow.Endpoint{IP: m.IP, GUID: m.GUID}
	if m.Party != (Party{}) {
		v.Name(m.Party, &e)
	}
	s = flow.SubjectOf(e)
	if p := v.Port(e.GUID); p != nil {
		s.Route = ""
		if p.LID != 0 {
			s.LID = p.LID
		}
	}
	return s
}

// Mentions returns the two ends of a flow.
func (c *Case) Mentions() (ends [2]Mention) {
	for side := range ends {
		ends[side] = Mention{Party: c.Parties[side], IP: c.ips[side]}
	}
	return ends
}
