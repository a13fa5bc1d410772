package ulp

import (
	"encoding/binary"
	"slices"
)

// StandIns replaces identifiers in place.
type StandIns interface {
	// IP takes an IPv4 or IPv6 address.
	IP([]byte)
	// ID takes 8 bytes that name something, as a GUID does.
	ID([]byte)
	// Name takes a field of text that ends at its first zero byte.
	Name([]byte)
}

// redaction copies what is safe to share of private data into out, which starts all zero.
type redaction struct {
	data, out []byte
	standIns  StandIns
}

// keep copies the bytes from one offset to another, if all of them are there, and returns the copy.
func (r redaction) keep(from, to int) []byte {
	if to > len(r.data) {
		return nil
	}
	copy(r.out[from:to], r.data[from:to])
	return r.out[from:to]
}

func (r redaction) ids(from, to int) {
	for id := range slices.Chunk(r.keep(from, to), 8) {
		r.standIns.ID(id)
	}
}

func first(n int) func(redaction) { return func(r redaction) { r.keep(0, n) } }

// redactions says what each protocol keeps: codes, sizes and versions. One without a row keeps nothing.
var redactions = map[*protocol]struct{ request, reply, refusal func(redaction) }{
	&ipoib:     {first(8), first(8), nil},
	&iser:      {first(1), first(1), nil},
	&nfs:       {first(8), first(8), nil},
	&libfabric: {first(17), nil, first(3)},
	&rds:       {redactRDS, redactRDS, first(4)},
	&lustre:    {redactLustre, redactLustre, func(r redaction) { r.keep(0, 7); r.keep(16, 24) }},
	&srp:       {redactSRPLogin, func(r redaction) { r.keep(0, 8); r.keep(16, 26) }, first(8)},
	&rtrs:      {func(r redaction) { r.keep(0, 12); r.ids(12, 44); r.keep(44, 45) }, first(20), first(6)},
	&nvme:      {redactNVMeRequest, first(4), first(4)},
}

// RedactRequest writes what is safe to share of a REQ's private data into out, which is as long and all zero.
func RedactRequest(r Request, out []byte, standIns StandIns) {
	p := identify(r)
	if redact := redactions[p].request; redact != nil && (p == &nvme || p.request(r) != nil) {
		redact(redaction{r.Data, out, standIns})
	}
}

// RedactReply does so for the REP that answers a REQ.
func RedactReply(r Request, data, out []byte, standIns StandIns) {
	for _, p := range candidates(r) {
		if redact := redactions[p].reply; redact != nil && p.reply(data) != nil {
			redact(redaction{data, out, standIns})
			return
		}
	}
}

// RedactRefusal does so for a refusal. Data that no protocol knows becomes a word, since a refusal
// with none has other causes.
func RedactRefusal(r Request, data, out []byte) {
	for _, p := range candidates(r) {
		if redact := redactions[p].refusal; redact != nil && p.refusal(r, data).Words != "" {
			redact(redaction{data: data, out: out})
			return
		}
	}
	if !allZero(data) {
		copy(out, "removed")
	}
}

// redactNVMeRequest keeps a request with a wrong format too, but not whatever else was sent to that port.
func redactNVMeRequest(r redaction) {
	if len(r.data) >= nvmeRequestLen && r.data[1] == 0 && allZero(r.data[nvmeRequestLen:]) {
		r.keep(0, nvmeRequestLen)
	}
}

func redactRDS(r redaction) {
	size := rdsAddressLen(r.data)
	r.standIns.IP(r.keep(0, size))
	r.standIns.IP(r.keep(size, 2*size))
	r.keep(2*size, 2*size+5)
}

func redactSRPLogin(r redaction) {
	// Only a login over the plain CM has 92 bytes.
	if len(r.data) < 64 {
		r.keep(8, 16)
		r.ids(16, 48)
		return
	}
	r.keep(16, 27)
	r.ids(32, 64)
}

func redactLustre(r redaction) {
	r.keep(0, 12)
	r.keep(48, lustreHelloLen)
	order := lustreOrder(r.data)
	for _, at := range []int{16, 32} {
		nid := binary.BigEndian.AppendUint64(nil, order.Uint64(r.data[at:]))
		r.standIns.IP(nid[4:])
		order.PutUint64(r.out[at:], binary.BigEndian.Uint64(nid))
	}
}
