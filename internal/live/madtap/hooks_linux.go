package madtap

import (
	"bytes"
	_ "embed" // for the objects
	"errors"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"os"
	"runtime/debug"
	"slices"
	"syscall"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/rlimit"
	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

var (
	//go:embed bpf/bpfel.o
	littleEndianObject []byte
	//go:embed bpf/bpfeb.o
	bigEndianObject []byte
)

// hook is one program of bpf/tap.c.
type hook struct {
	program string
	// loss is what the tap lacks without it. A hook that has none is required.
	loss string
}

// hooks are attached in this order, so that no send is seen without its address handle or its answer.
var hooks = []hook{
	{"handle_freed", ""},
	{"handle_made", ""},
	{"user_handle_made", ""},
	{"port_event", ""},
	{"device_removed", "the removal of a device"},
	{"send_done", "sends that fail"},
	{"local_receive", "a port's answers to SMPs of its own host"},
	{"receive", ""},
	{"send", ""},
	{"send_queued", "MADs that wait for room in the send queue"},
	{"local_send", "SMPs that a host sends to its own port"},
}

func readObject() (*ebpf.CollectionSpec, error) {
	object := littleEndianObject
	if cpu.IsBigEndian {
		object = bigEndianObject
	}
	return ebpf.LoadCollectionSpecFromReader(bytes.NewReader(object))
}

func attach(options Options) (_ ring, skipped []string, err error) {
	held, err := readCapabilities()
	if err != nil || held.sets[0].Effective&sysAdmin == 0 {
		return nil, nil, ErrPermission
	}
	_ = rlimit.RemoveMemlock() // only kernels before 5.11 charge maps to that limit
	defer debug.FreeOSMemory() // the kernel's types take more than all the rest
	l, err := newLoader(options)
	if err != nil {
		return nil, nil, explain(err)
	}
	defer l.shared.Close()
	r, err := openRing(l.shared)
	if err != nil {
		return nil, nil, explain(err)
	}
	r.links, skipped, err = attachAll(l.spec, l.attach)
	if err != nil {
		r.detach()
		r.close()
		return nil, nil, err
	}
	held.dropSysAdmin()
	return r, skipped, nil
}

// attachAll returns the links that it made even if it fails.
func attachAll(spec *ebpf.CollectionSpec, attach func(program string) (io.Closer, error)) (links []io.Closer, skipped []string, err error) {
	for _, h := range hooks {
		attached, err := attach(h.program)
		target := spec.Programs[h.program].AttachTo
		switch {
		case err == nil:
			links = append(links, attached)
		case h.loss != "":
			skipped = append(skipped, fmt.Sprintf("%s (no hook at %s)", h.loss, target))
		case errors.Is(err, unix.EPERM):
			return links, nil, explain(err)
		default:
			return links, nil, fmt.Errorf("%w at %s (%w)", ErrNoHook, target, err)
		}
	}
	return links, skipped, nil
}

func explain(err error) error {
	if errors.Is(err, unix.EPERM) {
		return fmt.Errorf("%w on the host itself, and a security policy that allows eBPF", ErrPermission)
	}
	return err
}

// loader loads each program by itself, so that one which the kernel refuses does not fail the others.
type loader struct {
	spec    *ebpf.CollectionSpec
	shared  *ebpf.Collection
	options ebpf.CollectionOptions
	// core has the types of ib_core.
	core *btf.Spec
}

func newLoader(options Options) (l *loader, err error) {
	l = &loader{options: ebpf.CollectionOptions{Cache: btf.NewCache()}}
	if l.spec, err = readObject(); err != nil {
		return nil, err
	}
	if size := options.BufferSize; size > 0 {
		l.spec.Maps["records"].MaxEntries = 1 << (bits.Len(uint(min(max(size, os.Getpagesize()), 1<<30))) - 1)
	}
	// By default the types of every module are searched, of which a server has hundreds.
	if l.options.Programs.KernelTypes, err = l.options.Cache.Kernel(); err != nil {
		return nil, err
	}
	l.core = l.options.Programs.KernelTypes
	if coreIsModule(options.Sys) {
		if l.core, err = l.options.Cache.Module("ib_core"); err != nil {
			return nil, err
		}
		l.options.Programs.ExtraRelocationTargets = []*btf.Spec{l.core}
	}
	if l.shared, err = l.load(); err != nil {
		return nil, err
	}
	l.options.MapReplacements = l.shared.Maps
	return l, nil
}

func (l *loader) load(programs ...string) (*ebpf.Collection, error) {
	spec := l.spec.Copy()
	maps.DeleteFunc(spec.Programs, func(name string, _ *ebpf.ProgramSpec) bool { return !slices.Contains(programs, name) })
	return ebpf.NewCollectionWithOptions(spec, l.options)
}

func (l *loader) attach(name string) (io.Closer, error) {
	spec := l.spec.Programs[name]
	if spec.AttachType == ebpf.AttachTraceFExit && !makesHandleAsKnown(l.core, spec.AttachTo) {
		return nil, errors.New("it is missing, or has other arguments")
	}
	loaded, err := l.load(name)
	if err != nil {
		return nil, err
	}
	defer loaded.Close() // the link keeps the program
	if spec.Type == ebpf.RawTracepoint {
		return link.AttachRawTracepoint(link.RawTracepointOptions{Name: spec.AttachTo, Program: loaded.Programs[name]})
	}
	return link.AttachTracing(link.TracingOptions{Program: loaded.Programs[name]})
}

// makesHandleAsKnown guards what CO-RE does not: with other arguments, the tap would show wrong addresses.
func makesHandleAsKnown(core *btf.Spec, name string) bool {
	var function *btf.Func
	if core.TypeByName(name, &function) != nil {
		return false
	}
	proto, ok := function.Type.(*btf.FuncProto)
	if !ok || len(proto.Params) != 3 {
		return false
	}
	attr, ok := proto.Params[1].Type.(*btf.Pointer)
	return ok && btf.UnderlyingType(attr.Target).TypeName() == "rdma_ah_attr"
}

// CAP_BPF and CAP_PERFMON do not suffice: a hook in a module's function needs a handle on that
// module's BTF, which bpf_btf_get_fd_by_id in kernel/bpf/syscall.c gives only with CAP_SYS_ADMIN.
const sysAdmin = 1 << unix.CAP_SYS_ADMIN

type capabilities struct {
	header unix.CapUserHeader
	sets   [2]unix.CapUserData
}

func readCapabilities() (*capabilities, error) {
	c := &capabilities{header: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}}
	return c, unix.Capget(&c.header, &c.sets[0])
}

// dropSysAdmin does nothing in a build with cgo, where Go cannot reach every thread.
func (c *capabilities) dropSysAdmin() {
	c.sets[0].Effective &^= sysAdmin
	c.sets[0].Permitted &^= sysAdmin
	c.sets[0].Inheritable &^= sysAdmin
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&c.header)), uintptr(unsafe.Pointer(&c.sets[0])), 0)
}
