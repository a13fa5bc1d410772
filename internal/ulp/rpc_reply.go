package ulp

import (
	"encoding/binary"
	"fmt"
)

// rpcExchange follows the first calls of RPC over RDMA (RFC 8166) and their replies (RFC 5531).
type rpcExchange struct {
	// called is the XID of the latest call, and denied that of the latest one that was refused.
	called, denied uint32
	replies        int
}

// words reads XDR. Past the end it gives a value that no field has.
type words []byte

const noWord = 1<<32 - 1

func (w *words) next() uint32 {
	if len(*w) < 4 {
		return noWord
	}
	word := binary.BigEndian.Uint32(*w)
	w.skip(1)
	return word
}

func (w *words) skip(count uint32) { *w = (*w)[min(uint64(len(*w)), 4*uint64(count)):] }

func (e *rpcExchange) call(data words) { e.called = data.next() }

// reply takes a message with its transport header, or the bare reply that is written to a reply chunk.
func (e *rpcExchange) reply(data words, written bool) (denial Denial, accepted bool) {
	const version, message, failure, replyType = 1, 0, 4, 1
	xid := e.called
	if !written {
		xid = data.next()
		vers, _, kind := data.next(), data.next(), data.next()
		if vers != version {
			return denial, false
		}
		e.replies++
		if kind != message {
			return denial, kind != failure && xid != e.denied
		}
		data.skipChunkLists()
	}
	answers, kind := data.next(), data.next()
	if answers == xid && kind == replyType {
		denial = data.rpcStatus(e.replies <= 1 && !written)
	}
	if denial.Reason != "" {
		e.denied = xid
	}
	return denial, !written && xid != e.denied
}

// skipChunkLists steps over the read list, which a reply leaves empty, the write list and the reply chunk.
func (w *words) skipChunkLists() {
	const segmentWords, mostSegments = 4, 1 << 10
	w.next()
	for w.next() == 1 {
		w.skip(segmentWords * min(w.next(), mostSegments))
	}
	if w.next() == 1 {
		w.skip(segmentWords * min(w.next(), mostSegments))
	}
}

// rpcStatus reads a reply from its status on. Only the first call is sure to be for NFS itself: healthy
// clients go on to probe for side programs, such as NFSACL.
func (w *words) rpcStatus(first bool) Denial {
	const (
		accepted, denied             = 0, 1
		authError                    = 1
		noProgram, wrongVersion      = 1, 2
		gssCredential, gssContextBad = 13, 14 // the client renews its context
	)
	switch w.next() {
	case accepted:
		w.next()
		w.skip((min(w.next(), 1<<16) + 3) / 4)
		switch status := w.next(); {
		case first && status == noProgram:
			return Denial{Reason: "the RPC call: the program is not available", Advice: "Check that nfsd runs and serves this NFS version (/proc/fs/nfsd/versions)."}
		case first && status == wrongVersion:
			return Denial{
				Reason: "the RPC call: that NFS version is not served", Negotiation: true,
				Advice: "Mount with a version that /proc/fs/nfsd/versions on the server lists.",
			}
		}
	case denied:
		kind, status := w.next(), w.next()
		if kind != authError || status == gssCredential || status == gssContextBad || status == noWord {
			break
		}
		why, known := authStatuses[status]
		if !known {
			why = cause{fmt.Sprint("code ", status), checkExports}
		}
		return Denial{Reason: "the RPC call with an authentication error: " + why.words, Advice: why.advice, Logged: "access denied by server while mounting"}
	}
	return Denial{}
}

const checkExports = "Check with `exportfs -v` on the server that an export admits this client's address on the RDMA network."

var authStatuses = map[uint32]cause{
	1: {"bad credentials, which Linux sends to a client that no export admits", checkExports},
	2: {"the credentials were rejected", checkExports},
	3: {"a bad verifier", "Check the clocks and the Kerberos set-up of both hosts."},
	4: {"the verifier was rejected", "Check the clocks and the Kerberos set-up of both hosts."},
	5: {"the authentication is too weak", "Mount with a sec= flavour that the export lists (`exportfs -v` on the server)."},
}
