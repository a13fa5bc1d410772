package madtap

import (
	"errors"
	"io/fs"
	"strings"
)

// Why the tap cannot start.
var (
	ErrNoCore      = errors.New("the ib_core module is not loaded")
	ErrNoBTF       = errors.New("the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)")
	ErrNoModuleBTF = errors.New("ib_core has no BTF (CONFIG_DEBUG_INFO_BTF_MODULES; a vendor's build of it may lack that)")
	ErrLockdown    = errors.New("the kernel is locked down for confidentiality, which forbids eBPF to read its memory")
	ErrPermission  = errors.New("it needs root or CAP_SYS_ADMIN")
	ErrNoHook      = errors.New("this kernel lacks a hook")
)

// Check says why the tap cannot start, as far as sysfs shows that to any user.
func Check(sys fs.FS) error {
	lockdown, _ := fs.ReadFile(sys, "kernel/security/lockdown")
	switch {
	case !exists(sys, "class/infiniband"):
		return ErrNoCore
	case !exists(sys, "kernel/btf/vmlinux"):
		return ErrNoBTF
	case coreIsModule(sys) && !exists(sys, "kernel/btf/ib_core"):
		return ErrNoModuleBTF
	case strings.Contains(string(lockdown), "[confidentiality]"):
		return ErrLockdown
	}
	return nil
}

func coreIsModule(sys fs.FS) bool { return exists(sys, "module/ib_core/initstate") }

func exists(sys fs.FS, name string) bool {
	_, err := fs.Stat(sys, name)
	return err == nil
}
