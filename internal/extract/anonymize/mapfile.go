package anonymize

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"

	"github.com/madcap/madcap/decode"
)

const mapSchema = 1

type mapFile struct {
	Schema   int        `json:"schema"`
	StandIns []mapEntry `json:"stand_ins"`
}

type mapEntry struct {
	Kind     kind   `json:"kind"`
	StandIn  string `json:"stand_in"`
	Original string `json:"original"`
}

// Save writes the table as JSON, with one line for each stand-in so that grep finds its original.
func (t *Table) Save(w io.Writer) error {
	var entries []mapEntry
	for original, standIn := range t.standIns {
		entries = append(entries, mapEntry{original.kind, original.kind.format(standIn), original.kind.format(original.bytes)})
	}
	slices.SortFunc(entries, func(a, b mapEntry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Original, b.Original))
	})
	lines := make([][]byte, len(entries))
	for i, entry := range entries {
		lines[i], _ = json.Marshal(entry) // it holds only strings
	}
	_, err := fmt.Fprintf(w, "{\"schema\":%d,\"stand_ins\":[\n%s\n]}\n", mapSchema, bytes.Join(lines, []byte(",\n")))
	return err
}

// LoadTable reads what Save wrote. An empty file is an empty table.
func LoadTable(saved []byte) (*Table, error) {
	t := NewTable()
	if saved = bytes.TrimSpace(bytes.TrimPrefix(saved, []byte("\ufeff"))); len(saved) == 0 {
		return t, nil
	}
	var file mapFile
	switch err := json.Unmarshal(saved, &file); {
	case err != nil:
		return nil, fmt.Errorf("it is not a map that madcap anonymize wrote: %w", err)
	case file.StandIns == nil:
		return nil, errors.New("it is not a map that madcap anonymize wrote: it has no stand_ins")
	case file.Schema != mapSchema:
		return nil, fmt.Errorf("it has schema %d, and this madcap reads only %d", file.Schema, mapSchema)
	}
	for _, e := range file.StandIns {
		original, standIn := e.Kind.parse(e.Original), e.Kind.parse(e.StandIn)
		switch {
		case original == "" || standIn == "" || e.Kind != kindName && len(original) != len(standIn):
			return nil, fmt.Errorf("%q and %q are not a pair of the kind %q", e.Original, e.StandIn, e.Kind)
		case t.taken[identifier{e.Kind, standIn}]:
			return nil, fmt.Errorf("%q stands in for two things", e.StandIn)
		}
		t.add(e.Kind, original, standIn)
	}
	return t, nil
}

// format gives an identifier as reports do.
func (k kind) format(value string) string {
	switch b := []byte(value); k {
	case kindGUID, kindPrefix:
		return decode.GUID(binary.BigEndian.Uint64(b)).String()
	case kindMAC:
		return net.HardwareAddr(b).String()
	case kindAddress:
		ip, _ := netip.AddrFromSlice(b)
		return ip.String()
	}
	return value
}

// parse returns "" for text that is not of the kind.
func (k kind) parse(text string) string {
	switch k {
	case kindName:
		return text
	case kindGUID, kindPrefix:
		if guid, err := decode.ParseGUID(text); err == nil {
			return string(binary.BigEndian.AppendUint64(nil, uint64(guid)))
		}
	case kindMAC:
		if mac, _ := net.ParseMAC(text); len(mac) == len(decode.MAC{}) {
			return string(mac)
		}
	case kindAddress:
		ip, _ := netip.ParseAddr(text)
		return string(ip.AsSlice())
	}
	return ""
}
