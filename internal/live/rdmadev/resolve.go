package rdmadev

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"

	"github.com/madcap/madcap/pcaps"
)

// Target is where to capture.
type Target struct {
	// Interface is a name for pcaps.OpenLive.
	Interface string
	// Ports are the RDMA ports whose traffic passes there. A mirror port has none.
	Ports []Port
}

// ErrNotFound and ErrAmbiguous come wrapped in a message that lists the choices.
var (
	ErrNotFound  = errors.New("no such RDMA device or interface")
	ErrAmbiguous = errors.New("there are several RDMA ports")
)

// NativeError is the error for a native InfiniBand port, whose MADs pass no network interface.
type NativeError struct{ Port Port }

func (e *NativeError) Error() string {
	return fmt.Sprintf("%s is a native InfiniBand port, which no network interface shows; capture it with: sudo madcap live -i %s",
		e.Port, e.Port.Name())
}

// Resolve finds where to capture, given an RDMA device ("rxe0"), one of its ports ("mlx4_0/2"), an
// interface, or "any". The empty name stands for the only RDMA device.
func Resolve(sys fs.FS, name string) (Target, error) {
	all, err := List(sys)
	if err != nil {
		return Target{}, err
	}
	if name == "" {
		return resolvePorts(all)
	}
	if name == pcaps.AnyInterface {
		return Target{name, keep(all, Port.isRoCE)}, nil
	}
	if ports := keep(all, func(p Port) bool { return p.isNamed(name) }); len(ports) > 0 {
		return resolvePorts(ports)
	}
	ports := keep(all, func(p Port) bool { return p.Interface == name })
	if len(ports) > 0 && ports[0].LinkLayer == InfiniBand {
		return Target{}, &NativeError{ports[0]}
	}
	if len(ports) == 0 && !interfaceExists(sys, name) {
		return Target{}, fmt.Errorf("%s: %w; %s", name, ErrNotFound, choices(all))
	}
	return Target{name, keep(ports, Port.isRoCE)}, nil
}

func resolvePorts(ports []Port) (Target, error) {
	if len(ports) == 0 {
		return Target{}, errors.New("this host has no RDMA device; name an interface, or any")
	}
	// An adapter with two ports often has one cable.
	oneDevice := ports[0].Device == ports[len(ports)-1].Device
	if active := keep(ports, func(p Port) bool { return p.State == Active }); oneDevice && len(active) == 1 {
		ports = active
	}
	p := ports[0]
	switch {
	case len(ports) > 1 && slices.ContainsFunc(ports, func(p Port) bool { return p.LinkLayer != InfiniBand }):
		return Target{}, fmt.Errorf("%w; %s", ErrAmbiguous, choices(ports))
	case p.LinkLayer == InfiniBand:
		// Choosing among native ports would only lead here. Show the command for one that is up.
		return Target{}, &NativeError{ports[max(slices.IndexFunc(ports, func(p Port) bool { return p.State == Active }), 0)]}
	case p.IWARP:
		return Target{}, fmt.Errorf("%s is an iWARP device, which sends no MADs", p.Device)
	case p.Interface == "":
		return Target{}, fmt.Errorf("%s has no network interface here; name the interface that carries its traffic", p)
	}
	return Target{p.Interface, ports}, nil
}

func (p Port) isNamed(name string) bool {
	return p.Device == name || p.String() == name || p.Name() == name
}

// Matches reports whether a port is among those that a name stands for, as Resolve takes it. The empty
// name stands for all.
func (p Port) Matches(name string) bool {
	return p.HasMADs() && (name == "" || name == pcaps.AnyInterface || p.isNamed(name) || p.Interface == name)
}

// NeedsTap reports whether a name stands for RDMA ports that no one interface shows, given the ports that it matches.
func NeedsTap(name string, ports []Port) bool {
	if len(ports) == 0 || name != "" && !ports[0].isNamed(name) {
		return false
	}
	return len(ports) > 1 || !ports[0].Software
}

func (p Port) isRoCE() bool { return p.LinkLayer == Ethernet && !p.IWARP }

// interfaceExists asks the kernel too: after nsenter, sysfs shows another namespace's interfaces.
func interfaceExists(sys fs.FS, name string) bool {
	if slices.Contains(names(sys, interfacesDir), name) {
		return true
	}
	_, err := net.InterfaceByName(name)
	return err == nil
}

func choices(ports []Port) string {
	if len(ports) == 0 {
		return "this host has no RDMA device"
	}
	var list []string
	for _, p := range ports {
		name, where := p.Device, p.Interface
		if len(keep(ports, func(q Port) bool { return q.Device == p.Device })) > 1 {
			name = p.String()
		}
		if p.LinkLayer == InfiniBand || where == "" {
			where = string(p.LinkLayer)
		}
		list = append(list, fmt.Sprintf("%s (%s, %s)", name, where, p.State))
	}
	return "choose from " + strings.Join(list, ", ")
}

func keep(ports []Port, wanted func(Port) bool) (kept []Port) {
	for _, p := range ports {
		if wanted(p) {
			kept = append(kept, p)
		}
	}
	return kept
}
