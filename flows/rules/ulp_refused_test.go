package rules_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func xdr(words ...uint32) (b []byte) {
	for _, w := range words {
		b = binary.BigEndian.AppendUint32(b, w)
	}
	return b
}

// connectNVMe sends a command with ID 7, has its data read, and completes it.
func (n net) connectNVMe(host *scenario.Host, port uint16, opcode byte, result uint32, status uint16) {
	c := host.Dial(n.server, port).Establish()
	command, data, completion := make([]byte, 64), make([]byte, 1024), make([]byte, 16)
	command[0], command[2], command[4] = opcode, 7, 1
	copy(data[256:], "disks")
	copy(data[512:], "nqn.2014-08.org.example:host")
	binary.LittleEndian.PutUint32(completion, result)
	completion[12] = 7
	binary.LittleEndian.PutUint16(completion[14:], status<<1)
	c.Queue(host).Send(command)
	back := c.Queue(n.server)
	back.Transfer(decode.OpReadRequest, len(data))
	back.Answer(data)
	back.Send(completion)
}

func TestRefusalsAboveRDMA(t *testing.T) {
	const fabrics, identify = 0x7f, 0x06
	login := func(n net, statuses ...uint16) {
		c := n.client.Dial(n.server, 3260).Establish()
		out, back := c.Queue(n.client), c.Queue(n.server)
		for _, status := range statuses {
			out.Send(make([]byte, 200))
			response := make([]byte, 76)
			response[0], response[28] = 0x10, 0x23
			binary.BigEndian.PutUint16(response[64:], status)
			back.Send(response)
		}
	}
	header := func(xid uint32) []byte { return xdr(xid, 1, 32, 0, 0, 0, 0) }
	call := func(n net, replies ...[]uint32) (out, back *scenario.Queue) {
		c := n.client.Dial(n.server, 20049).Establish()
		out, back = c.Queue(n.client), c.Queue(n.server)
		for i, reply := range replies {
			xid := uint32(100 + i)
			out.Send(header(xid))
			back.Send(slices.Concat(header(xid), xdr(xid, 1), xdr(reply...)))
		}
		return out, back
	}
	success, badCredentials := []uint32{0, 0, 0, 0}, []uint32{1, 1, 1}
	stories := []story{
		{"an unknown subsystem", func(n net) { n.connectNVMe(n.client, 4420, fabrics, 1<<16|256, 0x4182) },
			"ulp-refused error 1", says("subsystem is unknown", `subsystem "disks" as host "nqn.2014-08.org.example:host"`)},
		{"two hosts that are not allowed", func(n net) {
			other := *n.client
			other.IP, other.LID, other.GUID, other.NodeGUID = other.IP.Next().Next(), 9, 0x91, 0x90
			n.connectNVMe(n.client, 4420, fabrics, 0, 0x4184)
			n.connectNVMe(&other, 4420, fabrics, 0, 0x4184)
		}, "ulp-refused error 2", says("refuses 2 connections", "allowed_hosts")},
		{"a Connect that works", func(n net) { n.connectNVMe(n.client, 4420, fabrics, 1, 0) }, "", nil},
		{"another command fails", func(n net) { n.connectNVMe(n.client, 4420, identify, 0, 0x4002) }, "", nil},
		{"the same bytes in another protocol", func(n net) { n.connectNVMe(n.client, 7471, fabrics, 0, 0x4184) }, "", nil},
		{"a wrong CHAP secret", func(n net) { login(n, 0, 0, 0x0201) }, "ulp-refused error 1", says("authentication failed")},
		{"a login that is redirected", func(n net) { login(n, 0x0101) }, "", nil},
		{"an RPC denial", func(n net) { call(n, success, badCredentials) }, "ulp-refused error 1", says("exportfs")},
		{"one in a reply chunk", func(n net) {
			out, back := call(n)
			out.Send(header(5))
			back.Request(decode.OpWriteOnly, &decode.RETH{Length: 20}, gopacket.Payload(xdr(5, 1, 1, 1, 5)))
			back.Send(xdr(5, 1, 32, 1, 0, 0, 1, 1, 9, 20, 0, 0))
		}, "ulp-refused error 1", says("too weak")},
		{"one that the next call overcomes", func(n net) { call(n, badCredentials, success) }, "", nil},
		{"a probe for a side program", func(n net) { call(n, success, []uint32{0, 0, 0, 1}) }, "", nil},
		{"an NFS version that is not served", func(n net) { call(n, []uint32{0, 0, 0, 2, 3, 3}) }, "ulp-refused note 1", nil},
	}
	tell(t, roce, stories)
	tell(t, infiniBand, stories)
}
