package pcaps_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

func TestFullDisk(t *testing.T) {
	testenv.Root(t)
	dir := t.TempDir()
	runtime.LockOSThread() // for good: the thread's mounts end with the test
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		testenv.Missing(t, "needs a mount namespace: "+err.Error())
	}
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=384k"))
	defer func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) }()

	path := filepath.Join(dir, "run.pcapng")
	w, err := pcaps.Create(path, pcaps.Rotation{})
	f := frame(0, 1, 0, pcaps.LinkEthernet, strings.Repeat("x", 1000))
	for err == nil {
		err = w.Write(&f)
	}
	wantError(t, err, path, "no space left")
	equal(t, errors.Is(w.Close(), unix.ENOSPC), true)

	const headers, block = 80, 1032
	frames, _ := readWhole(t, path)
	equal(t, len(frames), (384<<10-headers)/block)

	// A file that cannot take even its header is not left behind.
	next := filepath.Join(dir, "next.pcapng")
	_, err = pcaps.Create(next, pcaps.Rotation{})
	wantError(t, err, next, "no space left")
	_, err = os.Stat(next)
	equal(t, errors.Is(err, os.ErrNotExist), true)
}
