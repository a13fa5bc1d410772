package ulp

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
)

// rds is Reliable Datagram Sockets, after Linux's net/rds/ib.h and ib_cm.c.
var rds = protocol{
	name: "RDS", port: 18634, kernel: true,
	listen:    "load the module with `modprobe rds_rdma`",
	recognize: func(r Request) bool { port, _ := tcpPort(r.Service); return port == rdsIPv6Port },
	request:   func(r Request) []Field { return rdsFields(r.Data) }, reply: rdsFields, refusal: rdsRefusal,
}

const rdsIPv6Port = 16385

// rdsAddressLen tells the IPv4 form from the IPv6 one by where the version lies, or returns 0.
func rdsAddressLen(data []byte) int {
	const commonLen, oldest, newest = 20, 3, 4
	for _, size := range []int{16, 4} {
		if len(data) >= 2*size+commonLen && data[2*size] >= oldest && data[2*size] <= newest && !allZero(data[2*size+2:][:2]) {
			return size
		}
	}
	return 0
}

func rdsFields(data []byte) []Field {
	size := rdsAddressLen(data)
	if size == 0 {
		return nil
	}
	source, _ := netip.AddrFromSlice(data[:size])
	destination, _ := netip.AddrFromSlice(data[size : 2*size])
	common := data[2*size:]
	return []Field{
		{"source", source.String()}, {"destination", destination.String()}, {"version", fmt.Sprintf("%d.%d", common[0], common[1])},
		number("type of service", common[4]), yesNo("flow control", binary.BigEndian.Uint32(common[16:]) != 0),
	}
}

// rdsRefusal reads a 1 in the sender's byte order, which RDS gives for every refusal.
func rdsRefusal(_ Request, data []byte) Refusal {
	if code := trimZeros(data); !slices.Equal(code, []byte{1}) && !slices.Equal(code, []byte{0, 0, 0, 1}) {
		return Refusal{}
	}
	return Refusal{
		Words:  "RDS connection refused, as it is when both sides dial at once or their versions differ",
		Advice: "If no attempt from either side connects, compare the RDS versions of the two kernels, and read the refusing host's kernel log.",
		Known:  true, MaybeRace: true,
	}
}
