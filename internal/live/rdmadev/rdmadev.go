// Package rdmadev finds RDMA devices in sysfs, and the network interfaces that carry their traffic.
// Its functions take the root of sysfs, which is os.DirFS("/sys") outside tests.
package rdmadev

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	devicesDir    = "class/infiniband"
	interfacesDir = "class/net"
)

// LinkLayer is what a port's cable carries, in the words of sysfs.
type LinkLayer string

// The link layers that sysfs knows by name.
const (
	Ethernet   LinkLayer = "Ethernet"
	InfiniBand LinkLayer = "InfiniBand"
)

// State is a port's logical state in lower case: down, init, armed or active.
type State string

// An active port carries all traffic, and one that is down none. In between it carries SMPs.
const (
	Active State = "active"
	Down   State = "down"
)

// Port is one port of an RDMA device.
type Port struct {
	Device    string
	Number    int
	Interface string // empty if it has none
	LinkLayer LinkLayer
	State     State
	// IWARP marks a device that runs RDMA over TCP, and so sends no MADs.
	IWARP bool
	// Software marks a device whose packets pass through its interface, as those of rxe do.
	Software bool
}

// String names the port as the rdma program does: "rxe0/1".
func (p Port) String() string { return p.Device + "/" + strconv.Itoa(p.Number) }

// Name names the port as the kernel tap does: "mlx5_0:1".
func (p Port) Name() string { return p.Device + ":" + strconv.Itoa(p.Number) }

// HasMADs reports whether the port is one of InfiniBand or RoCE.
func (p Port) HasMADs() bool { return p.LinkLayer == InfiniBand || p.isRoCE() }

// HasIbdump reports whether the port may be of an NVIDIA adapter. One that udev has renamed is
// taken for one if it is native, as nearly all are.
func (p Port) HasIbdump() bool {
	return strings.HasPrefix(p.Device, "mlx") || strings.HasPrefix(p.Device, "ib") && p.LinkLayer == InfiniBand
}

func (p Port) dir() string { return path.Join(devicesDir, p.Device, "ports", strconv.Itoa(p.Number)) }

// List returns the ports of all RDMA devices, by device and number.
func List(sys fs.FS) ([]Port, error) {
	devices, err := fs.ReadDir(sys, devicesDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // the folder comes with the ib_core module
		return nil, fmt.Errorf("cannot list RDMA devices: %w", err)
	}
	var ports []Port
	for _, device := range devices {
		for _, name := range names(sys, devicesDir, device.Name(), "ports") {
			if number, err := strconv.Atoi(name); err == nil {
				ports = append(ports, Read(sys, device.Name(), number))
			}
		}
	}
	slices.SortFunc(ports, func(a, b Port) int {
		return cmp.Or(cmp.Compare(a.Device, b.Device), cmp.Compare(a.Number, b.Number))
	})
	return ports, nil
}

// Read reads one port. Its LinkLayer is empty if it does not exist.
func Read(sys fs.FS, device string, number int) Port {
	p := Port{Device: device, Number: number}
	p.LinkLayer = LinkLayer(attribute(sys, p.dir(), "link_layer"))
	_, state, _ := strings.Cut(attribute(sys, p.dir(), "state"), ": ") // as in "4: ACTIVE"
	p.State = State(strings.ToLower(state))
	p.IWARP = strings.HasSuffix(attribute(sys, devicesDir, device, "node_type"), "RNIC")
	parent := attribute(sys, devicesDir, device, "parent")
	p.Software = parent != ""
	// GID 0 belongs to the interface itself. Later ones may belong to its VLANs.
	p.Interface = cmp.Or(
		parent,
		attribute(sys, p.dir(), "gid_attrs/ndevs/0"),
		adapterInterface(sys, p))
	return p
}

// adapterInterface finds the interface on the same adapter, for a port whose GID table names none.
func adapterInterface(sys fs.FS, p Port) string {
	dir := path.Join(devicesDir, p.Device, "device/net")
	for _, name := range names(sys, dir) {
		if attribute(sys, dir, name, "dev_port") == strconv.Itoa(p.Number-1) {
			return name
		}
	}
	return ""
}

// Exists reports whether a port is still there.
func Exists(sys fs.FS, p Port) bool {
	_, err := fs.Stat(sys, p.dir())
	return err == nil
}

// Counters are the packets that a soft-RoCE device has handled, whether or not they reached an
// interface.
type Counters struct{ Sent, Received uint64 }

// ReadCounters reads the counters of an rxe port. It fails for a driver that keeps no such counters.
func ReadCounters(sys fs.FS, p Port) (Counters, error) {
	sent, sentErr := strconv.ParseUint(attribute(sys, p.dir(), "hw_counters/sent_pkts"), 10, 64)
	received, receivedErr := strconv.ParseUint(attribute(sys, p.dir(), "hw_counters/rcvd_pkts"), 10, 64)
	if sentErr != nil || receivedErr != nil {
		return Counters{}, fmt.Errorf("%s has no packet counters", p)
	}
	return Counters{Sent: sent, Received: received}, nil
}

// attribute is empty for a file that cannot be read, which is how sysfs says that there is no value.
func attribute(sys fs.FS, elem ...string) string {
	value, _ := fs.ReadFile(sys, path.Join(elem...))
	return strings.TrimSpace(string(value))
}

// names lists a folder, which may be absent or may have just gone with its device.
func names(sys fs.FS, elem ...string) []string {
	entries, _ := fs.ReadDir(sys, path.Join(elem...))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
