package pcaps

import "time"

// An ERF record starts with its own timestamp: 32.32 fixed point, little-endian.
const erfTimeLen = 8

// preferERFTime gives a frame the time of its ERF header, if its own was cut to whole seconds, as
// mergecap does. Otherwise the file's is the better one: that of ibdump's ERF header is a little high.
func (p *parser) preferERFTime(record []byte) {
	if len(record) < erfTimeLen {
		return
	}
	sec, fraction := int64(le.Uint32(record[4:])), int64(le.Uint32(record))
	// A file that was moved in time on purpose keeps its own.
	if sec == p.sec || sec == p.sec+1 {
		p.sec, p.nsec = sec, (fraction*int64(time.Second)+1<<31)>>32
	}
}
