package load

import (
	"iter"
	"time"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/pcaps"
)

const mask24 = 1<<24 - 1

// repetitions yields the number of each repetition, and how much later than the recording it is.
func repetitions(recorded []pcaps.Frame, packets int, pause time.Duration) iter.Seq2[int, time.Duration] {
	period := recorded[len(recorded)-1].Time.Sub(recorded[0].Time) + pause
	return func(yield func(int, time.Duration) bool) {
		for n := 0; n*len(recorded) < packets; n++ {
			if !yield(n, time.Duration(n)*period) {
				return
			}
		}
	}
}

func sweep(recorded []pcaps.Frame, packets int) traffic {
	return func(yield func(time.Time, []byte) bool) {
		var erf decode.ERF
		editor := newEditor()
		for _, later := range repetitions(recorded, packets, 2*time.Minute) {
			for _, f := range recorded {
				at := f.Time.Add(later)
				must(erf.DecodeFromBytes(f.Data, gopacket.NilDecodeFeedback))
				erf.Timestamp = uint64(at.Unix())<<32 | uint64(at.Nanosecond())<<32/uint64(time.Second)
				editor.store(&erf)
				if !yield(at, f.Data) {
					return
				}
			}
		}
	}
}

func storm(recorded []pcaps.Frame, packets int) traffic {
	return func(yield func(time.Time, []byte) bool) {
		frames := parseAll(recorded)
		for n, later := range repetitions(recorded, packets, 2*time.Second) {
			for _, f := range frames {
				if n > 0 {
					f.renewIDs()
				}
				if !yield(f.Time.Add(later), f.sealed()) {
					return
				}
			}
		}
	}
}

func silence(recorded []pcaps.Frame, packets int) traffic {
	return func(yield func(time.Time, []byte) bool) {
		f, req := find[*decode.REQ](parseAll(recorded))
		for n := range packets {
			if !yield(f.Time.Add(time.Duration(n)*100*time.Microsecond), f.sealed()) {
				return
			}
			req.QPN = (req.QPN + 1) & mask24
			f.renewIDs()
		}
	}
}

func bulk(recorded []pcaps.Frame, packets int) traffic {
	const (
		cmMessages, writesPerACK = 5, 16
		noCreditCount            = 0x1f
	)
	return func(yield func(time.Time, []byte) bool) {
		frames := parseAll(recorded)
		client, req := find[*decode.REQ](frames)
		server, rep := find[*decode.REP](frames)
		ready, _ := find[*decode.RTU](frames)
		closing, _ := find[*decode.DREQ](frames)
		closed, _ := find[*decode.DREP](frames)
		for _, f := range []*frame{client, server, ready} {
			if !yield(f.Time, f.Data) {
				return
			}
		}

		data := make(gopacket.Payload, 1024)
		for i := range data {
			data[i] = byte(i)
		}
		write := client.carrying(decode.OpWriteOnly, rep.QPN, &decode.RETH{Address: 0x7f0000000000, RKey: 0x1234, Length: uint32(len(data))}, data)
		ack := server.carrying(decode.OpAcknowledge, req.QPN, &decode.AETH{Syndrome: noCreditCount})
		at, psn := ready.Time, rep.StartingPSN-1
		for n := range packets - cmMessages {
			f := ack
			if n%(writesPerACK+1) < writesPerACK {
				f = write
				psn++
			}
			f.setPSN(psn & mask24)
			if at = at.Add(time.Microsecond); !yield(at, f.sealed()) {
				return
			}
		}
		_ = yield(at.Add(time.Millisecond), closing.Data) && yield(at.Add(2*time.Millisecond), closed.Data)
	}
}
