//go:build lab

package lab

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// host runs shell text on this machine, with the lab's functions.
func host(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := exec.Command("bash", append([]string{"-c", ". ./vm.sh; . ./wire.sh; " + script, "lab"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", script, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// guest is "a", the client, or "b", the server.
type guest string

const client, server guest = "a", "b"

// bootGuests starts both guests, with madcap on their PATH, until the end of the test.
func bootGuests(t *testing.T) {
	testenv.Program(t, "qemu-system-x86_64")
	host(t, "./build.sh")
	share := host(t, `printf %s "$SHARE"`)
	buildMadcap(t, filepath.Join(share, "bin"))
	t.Cleanup(func() { host(t, "halt") })
	host(t, "boot")
}

// run runs shell text that must succeed, and returns its output.
func (g guest) run(t *testing.T, script string) string {
	t.Helper()
	return host(t, `on "$@"`, string(g), script)
}

// serve starts a server, until the end of the test.
func (g guest) serve(t *testing.T, command string) {
	t.Helper()
	pid := strings.TrimSpace(g.run(t, command+" >/tmp/served 2>&1 & echo $!; sleep 2"))
	t.Cleanup(func() { g.run(t, "kill "+pid+"; wait "+pid+"; true") })
}

// watcher is madcap live in a guest.
type watcher struct {
	t     *testing.T
	guest guest
	pid   string
}

func (g guest) watch(t *testing.T, flags string) *watcher {
	t.Helper()
	pid := g.run(t, ": >/tmp/err; madcap live --format ndjson -w /tmp/live.pcapng "+flags+" >/tmp/out 2>/tmp/err & echo $!")
	w := &watcher{t, g, strings.TrimSpace(pid)}
	t.Cleanup(func() {
		if w.pid != "" {
			g.run(t, "kill "+w.pid+"; wait "+w.pid+"; true")
		}
	})
	w.await("/tmp/err", "capturing on")
	return w
}

// await waits for text to appear in a file while madcap runs.
func (w *watcher) await(file, text string) {
	w.t.Helper()
	w.guest.run(w.t, "for i in $(seq 200); do grep -qF '"+text+"' "+file+" && break; sleep 0.2; done; cat /tmp/err; grep -qF '"+text+"' "+file)
}

// result is what a run of madcap gave.
type result struct {
	status  int
	stderr  string
	flows   []event
	summary event
}

func (w *watcher) stop() result {
	w.t.Helper()
	w.guest.run(w.t, "kill "+w.pid)
	return w.wait()
}

// wait also checks that the saved file gives the findings that the live run gave.
func (w *watcher) wait() (r result) {
	t := w.t
	t.Helper()
	r.status, _ = strconv.Atoi(strings.TrimSpace(w.guest.run(t, "wait "+w.pid+"; echo $?")))
	w.pid, r.stderr = "", w.guest.run(t, "cat /tmp/err")
	for _, e := range parseEvents(t, w.guest.run(t, "cat /tmp/out")) {
		if e.Type == "flow" {
			r.flows = append(r.flows, e)
		}
		r.summary = e
	}
	var saved event
	if err := json.Unmarshal([]byte(w.guest.run(t, "madcap --format json /tmp/live.pcapng")), &saved); err != nil {
		t.Fatal(err)
	}
	words := func(findings []event) (list []string) {
		for _, f := range findings {
			list = append(list, f.Severity+" "+f.Rule+": "+f.Seen)
		}
		return list
	}
	if diff := cmp.Diff(words(r.summary.Findings), words(saved.Findings)); diff != "" {
		t.Errorf("the saved file gives other findings (-live +file):\n%s", diff)
	}
	return r
}

// expect checks the flows, as "kind outcome", and the rules of the findings.
func (r result) expect(t *testing.T, flows []string, rules ...string) {
	t.Helper()
	var gotFlows, gotRules []string
	for _, f := range r.flows {
		gotFlows = append(gotFlows, f.Kind+" "+f.Outcome)
	}
	for _, f := range r.summary.Findings {
		gotRules = append(gotRules, f.Rule)
	}
	if !slices.Equal(gotFlows, flows) || !slices.Equal(gotRules, rules) || r.summary.Dropped+r.summary.Truncated > 0 {
		t.Fatalf("want the flows %q and the findings %q; got %q and %+v\n%s", flows, rules, gotFlows, r.summary, r.stderr)
	}
}
