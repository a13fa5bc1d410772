package live

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/madcap/madcap/internal/live/rdmadev"
)

const checkDevicesEvery = 500 * time.Millisecond

// DeviceWatch notices what a packet socket cannot: an RDMA device that goes or comes back, and
// traffic that never reaches the interface.
type DeviceWatch struct {
	sys      fs.FS
	where    string
	ports    []watchedPort
	seesData bool
	checked  time.Time
}

type watchedPort struct {
	rdmadev.Port
	gone, explained bool
	// before and last are the two latest readings.
	before, last reading
}

type reading struct {
	valid              bool
	received, captured uint64
}

// WatchDevices watches the ports of a target. seesData says that the filter passes data packets;
// without them the device's counters cannot be compared with the capture.
func WatchDevices(sys fs.FS, target rdmadev.Target, seesData bool) *DeviceWatch {
	w := &DeviceWatch{sys: sys, where: target.Interface, seesData: seesData}
	for _, port := range target.Ports {
		w.ports = append(w.ports, watchedPort{Port: port})
	}
	return w
}

// check is given the number of packets captured so far, and returns what the user should be told.
func (w *DeviceWatch) check(now time.Time, captured uint64) (messages []string) {
	if now.Sub(w.checked) < checkDevicesEvery {
		return nil
	}
	w.checked = now
	for i := range w.ports {
		p := &w.ports[i]
		switch gone := !rdmadev.Exists(w.sys, p.Port); {
		case gone && !p.gone:
			p.gone, messages = true, append(messages, fmt.Sprintf("%s was removed; the capture on %s goes on", p.Device, w.where))
		case !gone && p.gone:
			p.gone, messages = false, append(messages, p.Device+" is back")
		}
		if w.seesData && !p.explained && p.loopsBack(w.sys, captured) {
			p.explained = true
			messages = append(messages, p.Device+" is handling packets, but none was captured. Traffic between two addresses of one rxe "+
				"device is looped inside the driver and reaches no interface, not even lo. The kernel tap shows its MADs: add --tap kernel.")
		}
	}
	return messages
}

// loopsBack reports whether the port received packets and the capture has had a whole interval
// since to show one. Sent packets prove nothing: a firewall or a failed ARP stops them too.
func (p *watchedPort) loopsBack(sys fs.FS, captured uint64) bool {
	counters, err := rdmadev.ReadCounters(sys, p.Port)
	before, last := p.before, p.last
	p.before, p.last = last, reading{err == nil, counters.Received, captured}
	return before.valid && last.valid && last.received > before.received && captured == before.captured
}
