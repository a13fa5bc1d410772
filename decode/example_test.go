package decode_test

import (
	"fmt"
	"log"
	"reflect"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

// Importing the package teaches gopacket the InfiniBand layers.
func Example() {
	r, err := pcaps.Open("../pcaps/samples/cm-consumer-reject.pcap")
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	var frame pcaps.Frame
	for r.Next(&frame) == nil {
		packet := gopacket.NewPacket(frame.Data, layers.LinkTypeEthernet, gopacket.Default)
		if rej, ok := packet.Layer(decode.LayerTypeREJ).(*decode.REJ); ok {
			fmt.Printf("frame %d: reason %d, %v\n", frame.Number, rej.Reason, rej.Reason)
		}
	}
	// Output: frame 2: reason 28, consumer defined
}

func ExamplePacket() {
	r, err := pcaps.Open("../pcaps/samples/cm-consumer-reject.pcap")
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	var frame pcaps.Frame
	var p decode.Packet
	for r.Next(&frame) == nil {
		if p.Decode(&frame); p.Content == decode.ContentMAD {
			crc, _ := p.ICRC()
			fmt.Println(p.SGID, "->", p.DGID, p.MAD.Name(), "intact:", crc == p.ComputeICRC())
		}
	}
	// Output:
	// 192.0.2.1 -> 192.0.2.2 REQ intact: true
	// 192.0.2.2 -> 192.0.2.1 REJ intact: true
}

// FixLengths makes room for the CRCs, and Seal fills them in.
func ExamplePacket_Seal() {
	buf := gopacket.NewSerializeBuffer()
	err := gopacket.SerializeLayers(buf, gopacket.SerializeOptions{FixLengths: true},
		&decode.LRH{VL: 15, Next: decode.NextBTH, SLID: 1, DLID: 14},
		&decode.BTH{Opcode: decode.OpUDSend, PKey: 0xffff, DestQP: decode.SubnetQP},
		&decode.DETH{},
		&decode.MAD{BaseVersion: 1, Class: decode.ClassSubnet, ClassVersion: 1, Method: decode.MethodGet, Attribute: decode.AttrNodeInfo},
		&decode.SMP{},
	)
	if err != nil {
		log.Fatal(err)
	}
	var p decode.Packet
	p.Decode(&pcaps.Frame{LinkType: pcaps.LinkInfiniBand, Data: buf.Bytes()})
	p.Seal()
	fmt.Println(p.MAD.Name(), "in", len(buf.Bytes()), "bytes")
	// Output: SMP Get(NodeInfo) in 290 bytes
}

// sampleMAD returns the first MAD of a sample that has the method and the attribute.
func sampleMAD(method decode.Method, attribute decode.Attribute) *decode.Packet {
	r, err := pcaps.Open("../pcaps/samples/ib-healthy.pcap.gz")
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	var frame pcaps.Frame
	var p decode.Packet
	for r.Next(&frame) == nil {
		if p.Decode(&frame); p.Content == decode.ContentMAD && p.MAD.Method == method && p.MAD.Attribute == attribute {
			p.Detach(0)
			break
		}
	}
	return &p
}

func ExampleAttributeOf() {
	p := sampleMAD(decode.MethodGetResp, decode.AttrNodeInfo)
	attribute, err := decode.AttributeOf(p.Payload)
	if err != nil {
		log.Fatal(err)
	}
	if node, ok := attribute.(*decode.NodeInfo); ok {
		fmt.Println("a", node.Type, "with", node.Ports, "ports")
	}
	// Output: a switch with 8 ports
}

func ExampleFields() {
	link := &decode.LinkRecord{FromLID: 3, FromPort: 1, ToPort: 7, ToLID: 4}
	for f := range decode.Fields(link) {
		fmt.Printf("%s = %v: %v at byte %d, %d bits\n", f.Name, f.Value(link), f.Type, f.Offset, f.Bits)
	}
	// Output:
	// FromLID = 3: decode.LID at byte 0, 16 bits
	// FromPort = 1: uint8 at byte 2, 8 bits
	// ToPort = 7: uint8 at byte 3, 8 bits
	// ToLID = 4: decode.LID at byte 4, 16 bits
}

func ExampleRewrite() {
	p := sampleMAD(decode.MethodGetResp, decode.AttrNodeInfo)
	decode.Rewrite(p, func(s decode.Span) {
		if s.Type == reflect.TypeFor[decode.GUID]() {
			fmt.Println("clearing", s.Layer, s.Name)
			clear(s.Bytes)
		}
	})
	// Output:
	// clearing NodeInfo SystemGUID
	// clearing NodeInfo NodeGUID
	// clearing NodeInfo PortGUID
}
