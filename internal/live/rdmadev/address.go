package rdmadev

import (
	"io/fs"
	"strconv"

	"github.com/madcap/madcap/decode"
)

// Address is where a native port and its subnet manager are.
type Address struct {
	LID, SMLID decode.LID
	LMC, SMSL  uint8
}

// ReadAddress gives 0 for what it cannot read.
func ReadAddress(sys fs.FS, p Port) Address {
	number := func(name string) uint64 {
		n, _ := strconv.ParseUint(attribute(sys, p.dir(), name), 0, 16)
		return n
	}
	return Address{decode.LID(number("lid")), decode.LID(number("sm_lid")), uint8(number("lid_mask_count")), uint8(number("sm_sl"))}
}

// ReadPKey reads an entry of the port's P_Key table. It gives the default key for one that it cannot read.
func ReadPKey(sys fs.FS, p Port, index uint16) decode.PKey {
	key, err := strconv.ParseUint(attribute(sys, p.dir(), "pkeys", strconv.Itoa(int(index))), 0, 16)
	if err != nil {
		return 0xffff
	}
	return decode.PKey(key)
}
