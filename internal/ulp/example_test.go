package ulp

import (
	"bytes"
	"fmt"

	"github.com/madcap/madcap/decode"
)

// A protocol is one value in a file of its own, listed in protocols.
func Example_newProtocol() {
	magic := []byte("ECHO")
	echo := protocol{
		name: "Echo", port: 7,
		recognize: func(r Request) bool { return bytes.HasPrefix(r.Data, magic) },
		request: func(r Request) []Field {
			// The data may be cut, nil or another protocol's.
			if len(r.Data) <= len(magic) || !bytes.HasPrefix(r.Data, magic) {
				return nil
			}
			return []Field{number("version", r.Data[len(magic)])}
		},
	}
	defer func(listed []*protocol) { protocols = listed }(protocols)
	protocols = append([]*protocol{&echo}, protocols...)

	r := Request{Service: decode.NewServiceID(decode.PortSpaceTCP, 7007), Data: []byte("ECHO\x02")}
	fmt.Println(Service(r), RequestFields(r))
	// Output: port 7007 (Echo) [{version 2}]
}
