package decode

import (
	"strconv"
	"strings"

	"github.com/google/gopacket"
)

// Offsets count from the end of the MAD header.
const (
	smpLen        = MADLen - MADHeaderLen
	smpDataOffset = 40
	smpDataLen    = 64
	smpDataEnd    = smpDataOffset + smpDataLen
	routeLen      = 64
)

// SMP is the header of a LID-routed subnet management packet. Its payload is the attribute.
type SMP struct {
	base
	MKey Secret

	reserved []byte // what follows the attribute
}

func (s *SMP) layout(w wire) int {
	u64(w, 0, &s.MKey)
	return smpDataOffset
}

// DecodeFromBytes reads the header.
func (s *SMP) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	end := min(len(data), smpDataEnd)
	s.reserved = data[end:min(len(data), smpLen)]
	return s.split(data[:end], s.layout(wire{b: data}), df)
}

// SerializeTo writes the header in front of the attribute that buf holds. If it was decoded, the
// reserved bytes that followed the attribute do so again.
func (s *SMP) SerializeTo(buf gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	if len(s.reserved) > 0 {
		if err := padTo(buf, smpDataLen+len(s.reserved)); err != nil {
			return err
		}
		copy(buf.Bytes()[smpDataLen:], s.reserved)
	}
	return s.prepend(buf, s.layout)
}

// DirectedSMP is the header of a directed-route subnet management packet. Its payload is the
// attribute, which lies between the LIDs and the paths. The hop pointer and count are in the [MAD].
type DirectedSMP struct {
	base
	MKey        Secret
	DrSLID      LID
	DrDLID      LID
	InitialPath []byte // the port by which each hop is left, from index 1
	ReturnPath  []byte // the port by which each hop was entered, from index 1
}

func (d *DirectedSMP) layout(w wire) int {
	u64(w, 0, &d.MKey)
	u16(w, 8, &d.DrSLID)
	u16(w, 10, &d.DrDLID)
	blob(w, smpDataEnd, routeLen, &d.InitialPath)
	blob(w, smpDataEnd+routeLen, routeLen, &d.ReturnPath)
	return smpDataOffset
}

// DecodeFromBytes reads the header and the paths.
func (d *DirectedSMP) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	if len(data) < smpLen {
		df.SetTruncated()
	}
	return d.split(data[:min(len(data), smpDataEnd)], d.layout(wire{b: data}), df)
}

// SerializeTo writes the header in front of the attribute that buf holds, and the paths after it.
func (d *DirectedSMP) SerializeTo(buf gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	header, err := buf.PrependBytes(smpDataOffset)
	if err != nil {
		return err
	}
	clear(header[copy(header, d.contents):])
	if err := padTo(buf, smpLen); err != nil {
		return err
	}
	d.layout(wire{buf.Bytes(), true})
	return nil
}

// Route is the ports by which a directed-route SMP leaves each hop.
type Route []byte

// Route returns the first hops of the initial path, as far as they were captured.
func (d *DirectedSMP) Route(hops uint8) Route {
	return d.InitialPath[min(1, len(d.InitialPath)):min(int(hops)+1, len(d.InitialPath))]
}

// String gives the form that smpquery -D takes, such as 0,1,5.
func (r Route) String() string {
	hops := []string{"0"}
	for _, port := range r {
		hops = append(hops, strconv.Itoa(int(port)))
	}
	return strings.Join(hops, ",")
}
