package filter

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/decode"
)

// label is the word that a log puts before a number, which is easily copied with it.
var label = regexp.MustCompile(`^(?:[sd]?lid|guid|tid|trans_id|qp_num|qpn?)[\s:=#]*`)

func withoutLabel(s string) string {
	return label.ReplaceAllString(strings.ToLower(strings.TrimSpace(s)), "")
}

// parseNumber reads hex after 0x, and also where a letter or a leading zero shows it, as in the kernel's "00001a".
func parseNumber(s string, bits int) (uint64, bool) {
	digits, hex := strings.CutPrefix(withoutLabel(s), "0x")
	radix := 10
	if hex || strings.HasPrefix(digits, "0") || strings.ContainsAny(digits, "abcdef") {
		radix = 16
	}
	n, err := strconv.ParseUint(digits, radix, bits)
	return n, err == nil
}

// ParseQPN reads "22", "0x16", "0x000016" or "qpn 22".
func ParseQPN(s string) (decode.QPN, error) {
	n, ok := parseNumber(s, 24)
	if !ok {
		return 0, fmt.Errorf("%q is not a QPN: give a number of up to 24 bits, such as 22 or 0x16", s)
	}
	return decode.QPN(n), nil
}

// TID is the values that a typed transaction ID can have: digits alone may be decimal or hex.
type TID []decode.TID

// ParseTID reads a TID, or its lower half.
func ParseTID(s string) (t TID, err error) {
	for _, spelling := range []string{s, "0x" + withoutLabel(s)} {
		if n, ok := parseNumber(spelling, 64); ok {
			t = append(t, decode.TID(n))
		}
	}
	if t == nil {
		err = fmt.Errorf("%q is not a TID: give a number of up to 64 bits, such as 0x00000002d67bc142", s)
	}
	return t, err
}

// matches lets the lower half stand for a TID. A program knows only that: the kernel fills in the rest.
func (t TID) matches(tid decode.TID) bool {
	return slices.Contains(t, tid) || slices.Contains(t, tid&math.MaxUint32)
}

// Class is the classes that have one name.
type Class []decode.Class

// specNames are those that the specification and Wireshark have for the classes.
var specNames = map[string]string{"subn": "smp", "subnadm": "sa", "perf": "perfmgt", "commgt": "cm", "bm": "baseboard", "cc": "congestion"}

// ClassNames lists the classes that have a name.
func ClassNames() (names []string) {
	for c := range math.MaxUint8 + 1 {
		if name := decode.Class(c).String(); !strings.Contains(name, " ") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ParseClass reads "SA" or "0x03".
func ParseClass(s string) (classes Class, ok bool) {
	name := plain(s)
	if own, ok := specNames[name]; ok {
		name = own
	}
	for c := range math.MaxUint8 + 1 {
		if plain(decode.Class(c).String()) == name {
			classes = append(classes, decode.Class(c))
		}
	}
	if n, isNumber := parseNumber(s, 8); isNumber && classes == nil {
		classes = Class{decode.Class(n)}
	}
	return classes, classes != nil
}

// plain drops what differs between the spellings of a name.
func plain(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Attribute is an attribute of any class by its number, or of some classes by its name.
type Attribute struct {
	number decode.Attribute
	name   string
}

// AttributeNames lists the attributes and CM messages that have a name. They lie at either end of the range.
func AttributeNames() (names []string) {
	const reach = 0x100
	for c := range math.MaxUint8 + 1 {
		class := decode.Class(c)
		if class.HasOUI() || strings.HasPrefix(class.String(), "Class") {
			continue
		}
		for n := -reach; n < reach; n++ {
			if name := decode.Attribute(n).Name(class); !strings.HasPrefix(name, "0x") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ParseAttribute reads "PathRecord", "REJ" or "0x0035".
func ParseAttribute(s string) (Attribute, bool) {
	for _, name := range AttributeNames() {
		if plain(name) == plain(s) {
			return Attribute{name: name}, true
		}
	}
	n, ok := parseNumber(s, 16)
	return Attribute{number: decode.Attribute(n)}, ok
}

func (a Attribute) matches(mad *decode.MAD) bool {
	if a.name == "" {
		return mad.Attribute == a.number
	}
	return mad.Attribute.Name(mad.Class) == a.name
}
