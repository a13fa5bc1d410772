package extract

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/madcap/madcap/pcaps"
)

// WriteMerged writes every frame of a merged capture as pcapng, and counts them.
func WriteMerged(out io.Writer, merged pcaps.Source) (frames uint64, err error) {
	const erfTimeLen = 8
	w := pcaps.NewWriter(out)
	var record []byte
	var failed error
	dropped, err := pcaps.Each(merged, func(f *pcaps.Frame) bool {
		// Wireshark takes the time of an ERF record from its header.
		if f.LinkType == pcaps.LinkERF && len(f.Data) >= erfTimeLen {
			record = append(binary.LittleEndian.AppendUint64(record[:0], erfTime(f.Time)), f.Data[erfTimeLen:]...)
			f.Data = record
		}
		frames++
		failed = w.Write(forWireshark(f))
		return failed == nil
	})
	if dropped > 0 && failed == nil {
		failed = w.WriteDropped(dropped)
	}
	return frames, cmp.Or(err, failed, w.Flush())
}
