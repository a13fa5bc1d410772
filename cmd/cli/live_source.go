package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/madcap/madcap/internal/live"
	"github.com/madcap/madcap/internal/live/madtap"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/internal/live/rocefilter"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// sysfs is a variable for the tests' sake.
var sysfs fs.FS = os.DirFS("/sys")

// tapChoice is the value of --tap. The empty one leaves it to the device.
type tapChoice string

const (
	tapKernel    tapChoice = "kernel"
	tapInterface tapChoice = "interface"
)

// source is a capture that has started.
type source struct {
	io.Closer
	// where says in words what it watches.
	where    string
	warnings []string
}

// openSource gives a capture its source: the kernel tap for the ports that need it, or else a socket.
func (o *liveOptions) openSource(capture *live.Capture) (source, error) {
	if runtime.GOOS != "linux" {
		return source{}, fmt.Errorf("%w; here, pipe a capture in: tcpdump -U -w - udp port 4791 | madcap live -", pcaps.ErrUnsupported)
	}
	ports, err := rdmadev.List(sysfs)
	if err != nil {
		return source{}, err
	}
	ports = slices.DeleteFunc(ports, func(p rdmadev.Port) bool { return !p.Matches(o.device) })
	if !o.wantsTap(ports) {
		return o.openInterface(capture)
	}
	if len(ports) == 0 && o.device != "" && o.device != pcaps.AnyInterface {
		return source{}, fmt.Errorf("%s has no InfiniBand or RoCE port for the kernel tap; madcap devices lists them", o.device)
	}
	opened, err := o.openTap(capture, ports)
	if err == nil {
		return opened, nil
	}
	refusal := fmt.Errorf("cannot start the kernel tap: %w", err)
	if o.tap == "" {
		if opened, err := o.fallBack(capture, ports); err == nil {
			opened.warnings = []string{fmt.Sprintf("%v. The interface is captured instead%s", refusal, missedByInterface(ports))}
			return opened, nil
		}
	}
	return source{}, fmt.Errorf("%w. %s", refusal, otherWays(ports, err))
}

func (o *liveOptions) wantsTap(ports []rdmadev.Port) bool {
	if o.tap != "" {
		return o.tap == tapKernel
	}
	if o.promiscuous || o.noData && slices.ContainsFunc(ports, hasInterface) {
		return false
	}
	return rdmadev.NeedsTap(o.device, ports)
}

func hasInterface(p rdmadev.Port) bool { return p.LinkLayer == rdmadev.Ethernet && p.Interface != "" }

func isHardware(p rdmadev.Port) bool { return !p.Software }

func (o *liveOptions) openTap(capture *live.Capture, ports []rdmadev.Port) (source, error) {
	tap, err := madtap.Open(madtap.Options{Sys: sysfs, BufferSize: o.buffer, Wanted: func(p rdmadev.Port) bool { return p.Matches(o.device) }})
	if err != nil {
		return source{}, err
	}
	capture.Source = tap
	var names []string
	for _, p := range ports {
		names = append(names, p.Name())
	}
	opened := source{Closer: tap, where: cmp.Or(text.List(names), "the ports that will be added") + " (kernel tap)"}
	for _, loss := range tap.Skipped {
		opened.warnings = append(opened.warnings, "on this kernel the tap cannot see "+loss)
	}
	return opened, nil
}

// fallBack opens the interface of the ports, or all interfaces if they have several.
func (o *liveOptions) fallBack(capture *live.Capture, ports []rdmadev.Port) (source, error) {
	target, err := rdmadev.Resolve(sysfs, o.device)
	if errors.Is(err, rdmadev.ErrAmbiguous) && slices.ContainsFunc(ports, hasInterface) {
		target, err = rdmadev.Resolve(sysfs, pcaps.AnyInterface)
	}
	if err != nil {
		return source{}, err
	}
	return o.openSocket(capture, target)
}

func missedByInterface(ports []rdmadev.Port) string {
	if !slices.ContainsFunc(ports, isHardware) {
		return ""
	}
	return ", but an adapter that does RDMA in hardware keeps that traffic from it. " + otherWays(ports, nil)
}

// otherWays says how else to capture the ports, given why the tap could not.
func otherWays(ports []rdmadev.Port, why error) string {
	var ways []string
	if errors.Is(why, madtap.ErrPermission) && os.Geteuid() != 0 {
		ways = append(ways, "use sudo")
	}
	if len(ports) == 0 {
		ways = append(ways, "name a network interface with -i, and leave --tap out")
	}
	if i := slices.IndexFunc(ports, func(p rdmadev.Port) bool { return p.Software }); i >= 0 {
		ways = append(ways, "capture the interface with: madcap live --tap interface -i "+ports[i].Device)
	}
	if i := slices.IndexFunc(ports, func(p rdmadev.Port) bool { return isHardware(p) && hasInterface(p) }); i >= 0 {
		ways = append(ways, "mirror the switch port to another host, and there run: madcap live -i INTERFACE --promiscuous")
	}
	if i := slices.IndexFunc(ports, rdmadev.Port.HasIbdump); i >= 0 {
		ways = append(ways, fmt.Sprintf("run: ibdump -d %s -i %d -w - | madcap live -", ports[i].Device, ports[i].Number))
	}
	if len(ways) == 0 {
		ways = append(ways, "capture on a host at the other end")
	}
	return "Instead, " + strings.Join(ways, "; or ")
}

func (o *liveOptions) openInterface(capture *live.Capture) (source, error) {
	target, err := rdmadev.Resolve(sysfs, o.device)
	if err != nil {
		if o.device == "" && !errors.As(err, new(*rdmadev.NativeError)) {
			err = fmt.Errorf("live needs -i: %w", err)
		}
		return source{}, err
	}
	opened, err := o.openSocket(capture, target)
	if i := slices.IndexFunc(target.Ports, isHardware); i >= 0 && !o.promiscuous {
		opened.warnings = []string{fmt.Sprintf("%s does RoCE in hardware, which no interface shows; for its MADs run: sudo madcap live -i %[1]s", target.Ports[i].Device)}
	}
	return opened, err
}

func (o *liveOptions) openSocket(capture *live.Capture, target rdmadev.Target) (source, error) {
	data := rocefilter.KeepHeaders
	if o.noData {
		data = rocefilter.DropData
	}
	socket, err := pcaps.OpenLive(target.Interface, pcaps.LiveOptions{Filter: rocefilter.Program(data), Promiscuous: o.promiscuous, BufferSize: o.buffer})
	switch {
	case errors.Is(err, pcaps.ErrPermission):
		program, _ := os.Executable()
		return source{}, fmt.Errorf("%w; use sudo, or allow it once with: sudo setcap cap_net_raw=ep %s", err, cmp.Or(program, "madcap"))
	case errors.Is(err, pcaps.ErrInterfaceDown):
		return source{}, fmt.Errorf("%w; bring it up with: sudo ip link set %s up", err, target.Interface)
	case err != nil:
		return source{}, err
	}
	capture.Source, capture.Devices = live.Socket{Live: socket}, live.WatchDevices(sysfs, target, !o.noData)
	where := target.Interface
	if len(target.Ports) == 1 {
		where += " (" + target.Ports[0].Device + ")"
	}
	return source{Closer: socket, where: where}, nil
}
