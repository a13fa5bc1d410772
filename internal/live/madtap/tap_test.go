package madtap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/pcaps"
)

// These tests play records to a Tap. What the kernel gives is tested in the guests of internal/dev/lab.

type playedRing struct{ records []record }

func (p *playedRing) read(r *record, _ time.Duration) error {
	if len(p.records) == 0 {
		return os.ErrDeadlineExceeded
	}
	*r, p.records = p.records[0], p.records[1:]
	return nil
}

func (*playedRing) time(ns uint64) time.Time { return time.Unix(1e9, int64(ns)) }
func (*playedRing) dropped() uint64          { return 0 }
func (*playedRing) detach()                  {}
func (*playedRing) close()                   {}

func sysfs(files map[string]string) fstest.MapFS {
	sys := fstest.MapFS{}
	for name, content := range files {
		sys[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return sys
}

const nativePort = "class/infiniband/ib/ports/1/"

func host() fstest.MapFS {
	return sysfs(map[string]string{
		nativePort + "link_layer": "InfiniBand", nativePort + "state": "4: ACTIVE", nativePort + "lid": "0xc", nativePort + "sm_lid": "0x1",
		nativePort + "lid_mask_count": "1", nativePort + "pkeys/1": "0x0001",
		"class/infiniband/roce/ports/1/link_layer": "Ethernet", "class/infiniband/roce/ports/1/state": "4: ACTIVE",
	})
}

func mad(k kind, class decode.Class, method decode.Method, tid decode.TID, changes ...func(*record)) record {
	r := record{kind: k, port: 1, qp: 1, peerQP: 1, qkey: 1 << 31, peer: peer{lid: 5, maker: madeByKernel}}
	copy(r.device[:], "ib")
	r.mad[0], r.mad[1], r.mad[3] = 1, byte(class), byte(method)
	binary.BigEndian.PutUint64(r.mad[8:], uint64(tid))
	for _, change := range changes {
		change(&r)
	}
	return r
}

func get(changes ...func(*record)) record {
	return mad(sent, decode.ClassPerf, decode.MethodGet, 1, changes...)
}

func answer(changes ...func(*record)) record {
	return mad(received, decode.ClassPerf, decode.MethodGetResp, 1, changes...)
}

func at(d time.Duration) func(*record)      { return func(r *record) { r.ns = uint64(d) } }
func withPeer(lid decode.LID) func(*record) { return func(r *record) { r.peer.lid = lid } }
func oldHandle(r *record)                   { r.peer = peer{} }
func lastTry(r *record)                     { r.timeoutMS = 1000 }

func inTask(r *record) {
	r.pid = 7
	copy(r.comm[:], "job")
}

func onRoCE(r *record) {
	r.deviceIndex, r.gidType = 1, gidTypeRoCEv2
	copy(r.device[:], "roce")
	r.ownGID, r.peer.gid = netip.MustParseAddr("192.0.2.1").As16(), netip.MustParseAddr("192.0.2.2").As16()
}

// fromIPv4 puts a header from 192.0.2.1 to 192.0.2.2 behind bytes that look like IPv6.
func fromIPv4(r *record) {
	r.grh[0] = 0x60
	copy(r.grh[ipv4At:], "\x45\x00\x01\x34\x00\x00\x40\x00\x40\x11\xb5\xb5\xc0\x00\x02\x01\xc0\x00\x02\x02")
}

// tick is a record that only moves the clock.
func tick(d time.Duration) record { return record{kind: portEvent, ns: uint64(d)} }

func describe(t *testing.T, f *pcaps.Frame) string {
	if e := f.Origin.Event(); e != nil {
		return string(e.Kind)
	}
	var p decode.Packet
	p.Decode(f)
	if crc, _ := p.ICRC(); p.Content != decode.ContentMAD || crc != p.ComputeICRC() || p.Cut {
		t.Errorf("frame %d is not sound: %x", f.Number, f.Data)
	}
	words := fmt.Sprintf("%d>%d", p.LRH.SLID, p.LRH.DLID)
	if p.Transport != decode.InfiniBand {
		words = fmt.Sprint(p.Transport, " ", p.SGID, ">", p.DGID)
	}
	if p.BTH.PKey != 0xffff {
		words += fmt.Sprintf(" key %#x", uint16(p.BTH.PKey))
	}
	if f.Dropped > 0 {
		words += fmt.Sprint(" after ", f.Dropped)
	}
	return strings.TrimSpace(words + " " + f.Origin.Details.Process)
}

func play(t *testing.T, sys fstest.MapFS, meanwhile func(), records ...record) (frames []string) {
	ring := &playedRing{records}
	all := func(rdmadev.Port) bool { return true }
	tap := &Tap{ring: ring, translator: newTranslator(newPorts(sys, all, ring.time(0)), ring.time(0)), stopped: true}
	meanwhile()
	var f pcaps.Frame
	for !errors.Is(tap.Next(&f, 0), io.EOF) {
		if words := describe(t, &f); words != string(pcaps.TapStarted) {
			frames = append(frames, words)
		}
	}
	return frames
}

func TestRecords(t *testing.T) {
	sa := func(changes ...func(*record)) record {
		return mad(sent, decode.ClassSA, decode.MethodGet, 2, append(changes, func(r *record) { r.mad[17] = byte(decode.AttrPathRecord) })...)
	}
	cm := func(attribute decode.Attribute, changes ...func(*record)) record {
		return mad(sent, decode.ClassCM, decode.MethodSend, 3, append(changes, func(r *record) { r.mad[17] = byte(attribute) })...)
	}
	local := func(k kind, method decode.Method) record { return mad(k, decode.ClassSubnetDirected, method, 4) }
	as := func(k kind) func(*record) { return func(r *record) { r.kind = k } }
	for name, c := range map[string]struct {
		records []record
		want    string
	}{
		"path bits": {[]record{get(func(r *record) { r.peer.pathBits = 3 }), answer()}, "13>5, 5>12"},
		"a limited member hears only full ones": {
			[]record{get(func(r *record) { r.pkeyIndex = 1 }), answer(func(r *record) { r.pkeyIndex = 1 })}, "12>5 key 0x1, 5>12 key 0x8001"},
		"RoCE v1":                   {[]record{get(onRoCE, func(r *record) { r.gidType = 1 })}, "RoCEv1 192.0.2.1>192.0.2.2"},
		"IPv4 told by its checksum": {[]record{answer(onRoCE, fromIPv4)}, "RoCEv2 192.0.2.1>192.0.2.2"},
		"Omni-Path":                 {[]record{get(func(r *record) { r.mad[0] = 0x80 })}, ""},
		"a port that sysfs lacks":   {[]record{get(func(r *record) { r.port = 2 })}, ""},

		"an old handle to the SA": {[]record{sa(oldHandle)}, "12>1"},
		"an old handle of a reply": {
			[]record{get(as(received), withPeer(9)), answer(as(sent), oldHandle)}, "9>12, 12>9"},
		"an old handle of a REQ":     {[]record{cm(decode.AttrREQ, oldHandle, func(r *record) { r.mad[24+52+3] = 8 })}, "12>8"},
		"an old handle of any other": {[]record{cm(decode.AttrDREQ, oldHandle)}, "send-unaddressed"},

		"to itself": {
			[]record{get(withPeer(12), lastTry), get(withPeer(12), as(received)), tick(time.Minute)}, "12>12, send-failed"},
		"to itself, and firmware answers": {[]record{get(withPeer(12), lastTry), answer(withPeer(12)), tick(time.Minute)}, "12>12, 12>12"},
		"between two local addresses":     {[]record{get(onRoCE), get(onRoCE, fromIPv4, as(received))}, "RoCEv2 192.0.2.1>192.0.2.2"},
		"to its own port": {
			[]record{local(localSent, decode.MethodGet), local(localReceived, decode.MethodGetResp)}, "65535>65535, 65535>65535"},
		"to its own subnet manager": {[]record{
			local(localSent, decode.MethodGet), local(localReceived, decode.MethodGet),
			local(localSent, decode.MethodGetResp), local(localReceived, decode.MethodGetResp),
		}, "65535>65535, 65535>65535"},

		"certain senders": {[]record{
			cm(decode.AttrREQ, inTask), sa(inTask, func(r *record) { r.mad[55] = 3 }), get(inTask, func(r *record) { r.peer.maker = madeByUser }),
		}, "12>5 job, 12>5 job, 12>5 job"},
		"tasks that were only passing": {[]record{cm(decode.AttrDREQ, inTask), sa(inTask), get(inTask)}, "12>5, 12>5, 12>5"},

		"a timeout":              {[]record{get(lastTry), tick(2 * time.Second)}, "12>5, send-failed"},
		"an answer":              {[]record{get(lastTry), answer(), tick(2 * time.Second)}, "12>5, 5>12"},
		"a program that retries": {[]record{get(lastTry), get(lastTry, at(1100*time.Millisecond)), tick(2 * time.Second)}, "12>5, 12>5"},
		"a cancelled request":    {[]record{get(lastTry, func(r *record) { r.retriesLeft = 3 }), tick(time.Minute)}, "12>5"},
		"an answer that may have been dropped": {
			[]record{get(lastTry), sa(func(r *record) { r.dropped = 4 }), tick(time.Minute)}, "12>5, 12>5 after 4"},
		"a flush":          {[]record{get(lastTry), get(as(sendFailed)), tick(time.Minute)}, "12>5, send-failed"},
		"a device removed": {[]record{get(lastTry), get(as(deviceRemoved)), tick(time.Minute)}, "12>5, device-removed, send-stranded"},
	} {
		if got := strings.Join(play(t, host(), func() {}, c.records...), ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPortEvents(t *testing.T) {
	event := func(number uint32) record {
		return get(at(time.Millisecond), func(r *record) { r.kind, r.status = portEvent, number })
	}
	const portError, lidChange = 10, 11
	smp := mad(sent, decode.ClassSubnet, decode.MethodGet, 9)
	for _, c := range []struct {
		file, becomes string
		records       []record
		want          []string
	}{
		{"lid", "0x20", []record{get(), event(lidChange), get()}, []string{"12>5", "lid-change", "32>5"}},
		{"state", "1: DOWN", []record{get(lastTry), event(portError), tick(time.Minute)}, []string{"12>5", "port-down", "send-stranded"}},
		{"state", "2: INIT", []record{event(portError), smp, get()}, []string{"port-down", "12>5", "12>5", "send-stranded"}},
	} {
		sys := host()
		got := play(t, sys, func() { sys[nativePort+c.file].Data = []byte(c.becomes) }, c.records...)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s becomes %s (-want +got):\n%s", c.file, c.becomes, diff)
		}
	}
}

func TestCheck(t *testing.T) {
	sys := fstest.MapFS{}
	for _, step := range []struct {
		file, content string
		want          error
	}{
		{"kernel/security/lockdown", "none [integrity] confidentiality", ErrNoCore},
		{"class/infiniband/rxe0", "", ErrNoBTF},
		{"kernel/btf/vmlinux", "", nil},
		{"module/ib_core/initstate", "live", ErrNoModuleBTF},
		{"kernel/btf/ib_core", "", nil},
		{"kernel/security/lockdown", "none integrity [confidentiality]", ErrLockdown},
	} {
		sys[step.file] = &fstest.MapFile{Data: []byte(step.content)}
		if err := Check(sys); !errors.Is(err, step.want) {
			t.Errorf("with %s: got %v, want %v", step.file, err, step.want)
		}
	}
}
