package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/madcap/madcap/internal/live"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/internal/live/rocefilter"
	"github.com/madcap/madcap/pcaps"
)

// sysfs is a variable for the tests' sake.
var sysfs fs.FS = os.DirFS("/sys")

// openSocket gives a capture its source, and says in words where that is.
func (o *liveOptions) openSocket(capture *live.Capture) (socket *pcaps.Live, where string, err error) {
	if runtime.GOOS != "linux" {
		return nil, "", fmt.Errorf("%w; here, pipe a capture in: tcpdump -U -w - udp port 4791 | madcap live -", pcaps.ErrUnsupported)
	}
	target, err := rdmadev.Resolve(sysfs, o.device)
	if err != nil {
		if o.device == "" && !errors.As(err, new(*rdmadev.NativeError)) {
			err = fmt.Errorf("live needs -i: %w", err)
		}
		return nil, "", err
	}
	data := rocefilter.KeepHeaders
	if o.noData {
		data = rocefilter.DropData
	}
	socket, err = pcaps.OpenLive(target.Interface, pcaps.LiveOptions{Filter: rocefilter.Program(data), Promiscuous: o.promiscuous, BufferSize: o.buffer})
	switch {
	case errors.Is(err, pcaps.ErrPermission):
		program, _ := os.Executable()
		return nil, "", fmt.Errorf("%w; use sudo, or allow it once with: sudo setcap cap_net_raw=ep %s", err, cmp.Or(program, "madcap"))
	case errors.Is(err, pcaps.ErrInterfaceDown):
		return nil, "", fmt.Errorf("%w; bring it up with: sudo ip link set %s up", err, target.Interface)
	case err != nil:
		return nil, "", err
	}
	capture.Source, capture.Devices = live.Socket{Live: socket}, live.WatchDevices(sysfs, target, !o.noData)
	where = target.Interface
	if len(target.Ports) == 1 {
		where += " (" + target.Ports[0].Device + ")"
	}
	return socket, where, nil
}
