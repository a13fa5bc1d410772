//go:build lab

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// lab is a pair of running guests.
type lab struct {
	env            []string
	share, madcap  string
	client, server guest
	runs           int
}

type guest struct {
	*lab
	name string
}

// bootGuests starts both guests on the kernel of a Debian metapackage, with madcap on their PATH, until the end of the test.
func bootGuests(t *testing.T, kernel string) *lab {
	testenv.Program(t, "qemu-system-x86_64")
	folder := filepath.Join(testenv.ModuleDir(), "build", "lab", kernel)
	l := &lab{env: append(os.Environ(), "KERNEL="+kernel, "BUILD="+folder), share: filepath.Join(folder, "share")}
	l.client, l.server = guest{l, "a"}, guest{l, "b"}
	t.Log(l.host(t, "./build.sh"))
	l.madcap = buildMadcap(t, l.share)
	t.Cleanup(func() { l.host(t, "halt") })
	l.host(t, "boot")
	// From the shared folder it would be read again at each start.
	l.client.run(t, "cp /share/madcap /usr/bin/")
	l.server.run(t, "cp /share/madcap /usr/bin/")
	return l
}

// host runs shell text on this machine, with the lab's functions.
func (l *lab) host(t *testing.T, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-c", ". ./vm.sh; . ./wire.sh; " + script, "lab"}, args...)...)
	cmd.Env = l.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", script, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// run runs shell text that must succeed, and returns its output.
func (g guest) run(t *testing.T, script string) string {
	t.Helper()
	return g.host(t, `on "$@"`, g.name, script)
}

// await waits for a shell condition to hold, and shows a file if it does not.
func (g guest) await(t *testing.T, condition, file string) {
	t.Helper()
	g.run(t, "await '"+condition+"' || { cat "+file+"; false; }")
}

// start runs a command in the background, until the end of the test at the latest.
func (g guest) start(t *testing.T, command string) (pid string) {
	t.Helper()
	pid = strings.TrimSpace(g.run(t, command+" & echo $!"))
	t.Cleanup(func() { g.run(t, "kill "+pid+"; wait "+pid+"; true") })
	return pid
}

// serve starts an RDMA-CM server, and returns once it listens.
func (g guest) serve(t *testing.T, command string) (pid string) {
	t.Helper()
	pid = g.start(t, command+" >/tmp/served 2>&1")
	g.await(t, `rdma resource show cm_id | grep -q "LISTEN.* pid `+pid+` "`, "/tmp/served")
	return pid
}

// watcher is madcap live in a guest.
type watcher struct {
	t     *testing.T
	guest guest
	pid   string
	// out, err and saved are its files in the guest.
	out, err, saved string
}

func (g guest) watch(t *testing.T, flags string) *watcher {
	t.Helper()
	g.runs++
	stem := fmt.Sprint("/tmp/run", g.runs)
	w := &watcher{t: t, guest: g, out: stem + ".ndjson", err: stem + ".err", saved: stem + ".pcapng"}
	w.pid = g.start(t, "madcap live --format ndjson -w "+w.saved+" "+flags+" >"+w.out+" 2>"+w.err)
	w.await(w.err, "capturing on")
	return w
}

// await waits for text to appear in a file while madcap runs.
func (w *watcher) await(file, text string) {
	w.t.Helper()
	w.guest.await(w.t, `grep -qsF "`+text+`" `+file, w.err+" "+w.out)
}

func (w *watcher) stop() result {
	w.t.Helper()
	w.guest.run(w.t, "kill "+w.pid)
	return w.wait()
}

// wait also checks that the saved file gives the findings that the live run gave.
func (w *watcher) wait() result {
	t, g := w.t, w.guest
	t.Helper()
	status, _ := strconv.Atoi(strings.TrimSpace(g.run(t, "wait "+w.pid+"; echo $?; cp "+w.saved+" /share/")))
	r := newResult(t, g.run(t, "cat "+w.out), g.run(t, "cat "+w.err))
	r.status, r.file = status, filepath.Join(g.share, filepath.Base(w.saved))
	r.expectSameFrom(t, g.madcap, r.file)
	return r
}
