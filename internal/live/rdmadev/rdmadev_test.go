package rdmadev

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

var devices = map[string]files{
	"rxe0": {
		"parent": "eth0", "node_type": "1: CA", "ports/1/link_layer": "Ethernet", "ports/1/state": "4: ACTIVE",
		"ports/1/gid_attrs/ndevs/1":     "vlan100",
		"ports/1/hw_counters/sent_pkts": "21", "ports/1/hw_counters/rcvd_pkts": "20",
	},
	"mlx5_0": {"ports/1/link_layer": "Ethernet", "ports/1/state": "1: DOWN", "ports/1/gid_attrs/ndevs/0": "ens1"},
	"mlx5_1": {"ports/1/link_layer": "InfiniBand", "ports/1/state": "2: INIT", "device/net/ib0/dev_port": "0"},
	"mlx5_2": {"ports/1/link_layer": "InfiniBand", "ports/1/state": "4: ACTIVE"},
	"mlx4_0": {
		"ports/1/link_layer": "Ethernet", "ports/1/state": "1: DOWN", "device/net/ens2/dev_port": "0",
		"ports/2/link_layer": "Ethernet", "ports/2/state": "4: ACTIVE", "device/net/ens2d1/dev_port": "1",
	},
	"siw0":  {"parent": "eth0", "node_type": "4: RNIC", "ports/1/link_layer": "Ethernet", "ports/1/state": "4: ACTIVE"},
	"efa_0": {"ports/1/link_layer": "Unknown", "ports/1/state": "4: ACTIVE"},
}

// host builds a sysfs in which, as in the real one, devices are symbolic links.
func host(names ...string) fs.FS {
	sys := fstest.MapFS{"class/net/mirror0/type": {}}
	for _, name := range names {
		sys["class/infiniband/"+name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../devices/" + name)}
		for path, value := range devices[name] {
			sys["devices/"+name+"/"+path] = &fstest.MapFile{Data: []byte(value + "\n")}
		}
	}
	return sys
}

func TestList(t *testing.T) {
	got, err := List(host("rxe0", "mlx5_0", "mlx5_1", "mlx4_0", "siw0"))
	want := []Port{
		{"mlx4_0", 1, "ens2", Ethernet, "down", false, false},
		{"mlx4_0", 2, "ens2d1", Ethernet, Active, false, false},
		{"mlx5_0", 1, "ens1", Ethernet, "down", false, false},
		{"mlx5_1", 1, "ib0", InfiniBand, "init", false, false},
		{"rxe0", 1, "eth0", Ethernet, Active, false, true},
		{"siw0", 1, "eth0", Ethernet, Active, true, true},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v, -want +got:\n%s", err, diff)
	}
}

func TestResolve(t *testing.T) {
	const native = " is a native InfiniBand port, which no network interface shows; capture it with: sudo madcap live -i "
	mixed := host("rxe0", "mlx5_1", "mlx4_0")
	for _, c := range []struct {
		sys        fs.FS
		name, want string
	}{
		{host("rxe0"), "", "eth0 [rxe0/1]"},
		{host("mlx4_0"), "", "ens2d1 [mlx4_0/2]"},
		{host("mlx5_0"), "", "ens1 [mlx5_0/1]"},
		{mixed, "rxe0", "eth0 [rxe0/1]"},
		{mixed, "eth0", "eth0 [rxe0/1]"},
		{mixed, "mlx4_0", "ens2d1 [mlx4_0/2]"},
		{mixed, "mlx4_0/1", "ens2 [mlx4_0/1]"},
		{mixed, "mlx4_0:1", "ens2 [mlx4_0/1]"},
		{mixed, "any", "any [mlx4_0/1 mlx4_0/2 rxe0/1]"},
		{host(), "mirror0", "mirror0 []"},
		{host(), "", "this host has no RDMA device; name an interface, or any"},
		{host(), "rxe9", "rxe9: no such RDMA device or interface; this host has no RDMA device"},
		{host("rxe0"), "../net", "../net: no such RDMA device or interface; choose from rxe0 (eth0, active)"},
		{mixed, "", "there are several RDMA ports; choose from mlx4_0/1 (ens2, down), mlx4_0/2 (ens2d1, active), mlx5_1 (InfiniBand, init), rxe0 (eth0, active)"},
		{mixed, "mlx5_1", "mlx5_1/1" + native + "mlx5_1:1"},
		{mixed, "ib0", "mlx5_1/1" + native + "mlx5_1:1"},
		{host("mlx5_1", "mlx5_2"), "", "mlx5_2/1" + native + "mlx5_2:1"},
		{host("siw0"), "", "siw0 is an iWARP device, which sends no MADs"},
		{host("efa_0"), "", "efa_0/1 has no network interface here; name the interface that carries its traffic"},
	} {
		target, err := Resolve(c.sys, c.name)
		got := fmt.Sprint(target.Interface, " ", target.Ports)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestErrorsCanBeToldApart(t *testing.T) {
	sys := host("rxe0", "mlx5_1")
	if _, err := Resolve(sys, ""); !errors.Is(err, ErrAmbiguous) {
		t.Error(err)
	}
	if _, err := Resolve(sys, "rxe9"); !errors.Is(err, ErrNotFound) {
		t.Error(err)
	}
	_, err := Resolve(sys, "ib0")
	if native, ok := errors.AsType[*NativeError](err); !ok || native.Port.Device != "mlx5_1" {
		t.Error(err)
	}
}

func TestReadCounters(t *testing.T) {
	sys := host("rxe0", "mlx5_0")
	if got, err := ReadCounters(sys, Port{Device: "rxe0", Number: 1}); err != nil || got != (Counters{Sent: 21, Received: 20}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ReadCounters(sys, Port{Device: "mlx5_0", Number: 1}); err == nil {
		t.Error("a device without counters has some")
	}
}
