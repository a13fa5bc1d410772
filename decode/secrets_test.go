package decode_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

// withKeys builds one run with a key wherever a key can be.
func withKeys(key decode.Secret) *scenario.Capture {
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(2, 0x21)
	port, manager := host.PortInfo(sm), &decode.SMInfo{GUID: sm.GUID, SMKey: key, ActivityCount: 1<<32 - 1}
	port.MKey = key
	for _, route := range []decode.Route{nil, {1, 2}} {
		for _, e := range []*scenario.Exchange{
			sm.SMP(host, route, decode.MethodSet, decode.AttrPortInfo, port),
			sm.SMP(host, route, decode.MethodSet, decode.AttrSMInfo, manager),
			sm.SMP(host, route, decode.MethodGet, decode.AttrNodeInfo, host.NodeInfo()),
		} {
			e.MKey = key
			e.Do()
		}
	}
	badKey := decode.Notice{Trap: decode.TrapBadMKey, LID: 9, MKey: key}
	host.Trap(sm, badKey).Do()
	sm.Report(host, badKey).Do()
	sm.Report(host, decode.Notice{Trap: decode.TrapPortInService, GID: host.GID()}).Do()

	// With 25 records the keys fall on every place in a segment, across its borders too.
	ports, managers := &decode.PortInfoRecord{LID: 2, Port: 1, Info: *port}, &decode.SMInfoRecord{LID: 1, Info: *manager}
	for _, table := range []struct {
		attribute decode.Attribute
		record    scenario.Layer
	}{{decode.AttrPortInfoRecord, ports}, {decode.AttrSMInfoRecord, managers}, {decode.AttrNodeRecord, host.NodeRecord()}} {
		query := host.AskSA(sm, decode.MethodGetTable, table.attribute, 0, table.record)
		query.SA.SMKey = key
		query.Request()
		query.Table(slices.Repeat([]scenario.Layer{table.record}, 25)...).Complete()
		query.Table(table.record, table.record).Data(1, func(h *decode.RMPP) { *h = decode.RMPP{} })
	}
	host.Dial(sm, 7471).Establish()
	return s
}

func TestZeroKeysClearsTheKeysAndNothingElse(t *testing.T) {
	for _, snapLength := range []int{1000, 112} {
		secret, clean := withKeys(0xa1a2a3a4a5a6a7a8), withKeys(0)
		secret.Snap(snapLength)
		clean.Snap(snapLength)
		for i, f := range secret.Frames {
			want, p := clean.Frames[i].Data, packet(f.LinkType, f.Data)
			hadKey := !bytes.Equal(f.Data, want)
			if changed := p.ZeroKeys(); changed != hadKey || !bytes.Equal(f.Data, want) {
				t.Errorf("frame %d, %s: changed %v, leaving\n%x, want\n%x", f.Number, p.MAD.Name(), changed, f.Data, want)
			}
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	if got := fmt.Sprint(decode.Secret(0x1234), decode.Secret(0)); got != "hidden 0" {
		t.Errorf("got %q", got)
	}
	smp := decode.SMP{MKey: 0x1234}
	encoded, err := json.Marshal(smp)
	if got := fmt.Sprintf("%s %d %x %#v", encoded, smp.MKey, smp.MKey, smp); err != nil || strings.Count(got, "hidden") != 4 {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOneWrongBitLeavesNoKey(t *testing.T) {
	const key, headersEnd = 0xa1a2a3a4a5a6a7a8, erfLen + 8 + 12 + 8 + 72
	s := scenario.New()
	sm, host := s.Port(1, 0x11), s.Port(2, 0x21)
	for attribute, layer := range map[decode.Attribute]decode.Layer{
		decode.AttrPortInfo: &decode.PortInfo{MKey: key},
		decode.AttrSMInfo:   &decode.SMInfo{SMKey: key},
		decode.AttrNotice:   &decode.Notice{Generic: true, Trap: decode.TrapBadMKey, MKey: key},
	} {
		e := sm.SMP(host, nil, decode.MethodSet, attribute, layer)
		e.MKey = key
		whole := s.Frame(e.Request())
		for bit := 8 * erfLen; bit < 8*headersEnd; bit++ {
			damaged := *whole
			damaged.Data = slices.Clone(whole.Data)
			damaged.Data[bit/8] ^= 1 << (bit % 8)
			safe, _ := packet(damaged.LinkType, damaged.Data).WithoutKeys(&damaged)
			if bytes.Contains(safe.Data, []byte{0xa4, 0xa5}) {
				t.Errorf("%s with bit %d of byte %d wrong:\n%x", attribute.Name(decode.ClassSubnet), bit%8, bit/8-erfLen, safe.Data)
			}
		}
	}
}
