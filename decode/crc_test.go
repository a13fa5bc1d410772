package decode_test

import (
	"bytes"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// The packets are published in Scapy's tests: a congestion notice from a ConnectX-4 Lx, and a RoCE v1 ACK.
func TestICRCOfHardware(t *testing.T) {
	for want, p := range map[uint32]*decode.Packet{
		0x2a00fd82: packet(pcaps.LinkRaw, unhex(`45c2003c718c4000401191610a0011010a001201 000012b700280000
			8100ffff4000011800000000 00000000000000000000000000000000 82fd002a`)),
		0x38c0f025: packet(pcaps.LinkEthernet, ethernet("8915", unhex(`6020000000141b40 00000000000000000000ffff0f000002
			00000000000000000000ffff0f000002 1140ffff0000010900a788c0 00000005 25f0c038`))),
	} {
		if crc, _ := p.ICRC(); crc != want || p.ComputeICRC() != want {
			t.Errorf("%v: carries %#x, computed %#x, want %#x", p.Transport, crc, p.ComputeICRC(), want)
		}
	}
}

func TestSealRestoresTheCRCsOfTheSamples(t *testing.T) {
	sealed := map[decode.Transport]int{}
	eachSampleFrame(t, func(sample string, f *pcaps.Frame, p *decode.Packet) {
		if p.Content == decode.ContentUndecoded {
			t.Fatalf("%s #%d: %s", sample, f.Number, p.Label)
		}
		if _, captured := p.ICRC(); !captured {
			return
		}
		recorded, crcLen := slices.Clone(f.Data), 4
		if p.Transport == decode.InfiniBand {
			crcLen += 2
		}
		clear(f.Data[len(f.Data)-crcLen:])
		if p.Seal(); !bytes.Equal(f.Data, recorded) {
			t.Fatalf("%s #%d: sealed\n%x, recorded\n%x", sample, f.Number, f.Data, recorded)
		}
		sealed[p.Transport]++
	})
	if sealed[decode.InfiniBand] == 0 || sealed[decode.RoCEv2] == 0 {
		t.Errorf("sealed only %v", sealed)
	}
}

// TestICRCCoversAllButTheVariantFields holds ComputeICRC's shortcuts against the plain definition.
func TestICRCCoversAllButTheVariantFields(t *testing.T) {
	s := scenario.New()
	global := s.Port(5, 0x51)
	global.GRH = true
	const lrh, bth = "ffffffffffffffff", "00000000ff"
	grh := "0fffffff000000ff" + string(bytes.Repeat([]byte("00"), 32))
	for _, test := range []struct {
		from, to *scenario.Host
		ones     string
	}{
		{s.Port(3, 0x31), s.Port(4, 0x41), "f000000000000000" + bth},
		{global, s.Port(4, 0x41), lrh + grh + bth},
		{s.RoCEv1("fe80::1"), s.RoCEv1("fe80::2"), lrh + grh + bth},
		{s.RoCE("192.0.2.1"), s.RoCE("192.0.2.2"), lrh + "00ff000000000000ff00ffff0000000000000000 000000000000ffff" + bth},
		{s.RoCE("2001:db8::1"), s.RoCE("2001:db8::2"), lrh + grh + "000000000000ffff" + bth},
	} {
		for size := 4; size <= 20; size += 4 {
			data := s.Frame(test.from.Queue(test.to, 0x11, 0x12).Request(decode.OpSendOnly, gopacket.Payload(bytes.Repeat([]byte{7}, size)))).Data
			input := slices.Concat(make([]byte, 8), data[ethernetLen:len(data)-4])
			if test.from.Transport == decode.InfiniBand {
				input = slices.Clone(data[erfLen : len(data)-6])
			}
			for i, ones := range unhex(test.ones) {
				input[i] |= ones
			}
			if got, want := lastPacket(s).ComputeICRC(), crc32.ChecksumIEEE(input); got != want {
				t.Errorf("%v from %v, %d bytes: got %#x, want %#x", test.from.Transport, test.from.IP, size, got, want)
			}
		}
	}
}
