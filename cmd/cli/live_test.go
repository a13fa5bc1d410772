package cli

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
)

// transcript is what a running process has written so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// await returns the rest of the line that holds the text.
func (s *transcript) await(t *testing.T, text string) (rest string) {
	t.Helper()
	eventually(t, func() (done bool, state string) {
		_, rest, _ = strings.Cut(s.String(), text)
		rest, _, done = strings.Cut(rest, "\n")
		return done, "no " + text + " in:\n" + s.String()
	})
	return rest
}

func eventually(t *testing.T, check func() (done bool, state string)) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if done, state := check(); done {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%.3000s", state)
		}
	}
}

// process is a program that runs beside the test.
type process struct {
	*exec.Cmd
	stdout, stderr transcript
}

func newProcess(t *testing.T, name string, args ...string) *process {
	if testing.Short() {
		t.Skip("starts processes")
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), name, args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

// end sends a signal, unless it is nil, and checks the exit status.
func (p *process) end(t *testing.T, signal os.Signal, want int) {
	t.Helper()
	if signal != nil {
		must(t, p.Process.Signal(signal))
	}
	defer time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() }).Stop()
	if _ = p.Wait(); p.ProcessState.ExitCode() != want {
		t.Fatalf("%v, want exit status %d: %s", p.ProcessState, want, &p.stderr)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// followPipe starts madcap live -, and returns once it handles signals.
func followPipe(t *testing.T, flags ...string) (p *process, pipe io.Writer, metricsURL string) {
	p = newProcess(t, "madcap", append([]string{"live", "-", "--metrics", "0"}, flags...)...)
	pipe, err := p.StdinPipe()
	must(t, err)
	must(t, p.Start())
	return p, pipe, p.stderr.await(t, "metrics are at ")
}

func pipeSample(t *testing.T, pipe io.Writer, name string) {
	content, err := os.ReadFile(testenv.Sample(t, name))
	must(t, err)
	_, err = pipe.Write(content)
	must(t, err)
}

func TestLiveEndsCleanlyOnSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	t.Parallel()
	waiting, _, _ := followPipe(t)
	waiting.end(t, syscall.SIGTERM, exitRan)
	waiting.stdout.await(t, "The capture holds no frames")

	// Under nohup the child would ignore SIGHUP too, unless it is handled here.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGHUP)
	defer signal.Stop(handled)
	hungUp, _, _ := followPipe(t)
	hungUp.end(t, syscall.SIGHUP, exitRan)
	hungUp.stdout.await(t, "0 errors")

	p, pipe, _ := followPipe(t, "--format=ndjson", "--fail-on=error")
	pipeSample(t, pipe, "cm-no-listener.pcap")
	p.stdout.await(t, `"count":6`)
	p.end(t, os.Interrupt, exitThreshold)
	schema, types := loadSchemas(t, false)["line"], ""
	for line := range strings.Lines(p.stdout.String()) {
		must(t, schema.Validate(parseInstance(t, line)))
		types += " " + decodeJSON[struct{ Type string }](t, line).Type
	}
	if strings.Count(types, "flow") != 6 || !strings.HasSuffix(types, " summary") {
		t.Errorf("got the events%s", types)
	}
}

func TestLiveSavesAndEndsThoughNobodyReads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	t.Parallel()
	const sample = "ib-link-flap.pcap.gz"
	saved := filepath.Join(t.TempDir(), "run.pcapng")
	p := newProcess(t, "madcap", "live", "-", "--all", "-w", saved)
	unread, stdout, err := os.Pipe()
	must(t, err)
	defer unread.Close()
	defer stdout.Close()
	p.Stdout = stdout
	pipe, err := p.StdinPipe()
	must(t, err)
	must(t, p.Start())
	pipeSample(t, pipe, sample)
	must(t, pipe.Close())
	headline := func(file string) string {
		var out strings.Builder
		run([]string{file}, &out, io.Discard)
		line, _, _ := strings.Cut(out.String(), "\n")
		return line
	}
	want := headline(testenv.Sample(t, sample))
	eventually(t, func() (bool, string) { return headline(saved) == want, "the saved file is not whole" })
	p.end(t, syscall.SIGTERM, exitFailed)
	p.stderr.await(t, "the output is not being read")
}

func TestLiveEndsAfterItsDuration(t *testing.T) {
	t.Parallel()
	p, _, _ := followPipe(t, "--duration", "0.3")
	p.end(t, nil, exitRan)
	p.stdout.await(t, "0 errors")
}

func TestParseSize(t *testing.T) {
	for s, want := range map[string]int64{
		"4096": 4096, "500k": 500 << 10, "100MB": 100 << 20, "1.5 GiB": 3 << 29,
		"100": 0, "": 0, "-1M": 0, "1.2.3M": 0, "5X": 0, "99999999999999G": 0,
	} {
		if got, err := parseSize(s); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v", s, got, err)
		}
	}
}

func TestDevicesAndTheirChoice(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads sysfs")
	}
	files := fstest.MapFS{}
	for name, value := range map[string]string{
		"rxe0/parent": "madcap-a", "rxe0/ports/1/link_layer": "Ethernet", "rxe0/ports/1/state": "4: ACTIVE",
		"rxe1/parent": "madcap-b", "rxe1/ports/1/link_layer": "Ethernet", "rxe1/ports/1/state": "1: DOWN",
		"mlx5_0/ports/1/link_layer": "InfiniBand", "mlx5_0/ports/1/state": "4: ACTIVE",
	} {
		files["class/infiniband/"+name] = &fstest.MapFile{Data: []byte(value + "\n")}
	}
	defer func(was fs.FS) { sysfs = was }(sysfs)
	sysfs = files
	if err := loadSchemas(t, true)["devices"].Validate(parseInstance(t, madcap(t, "devices", "--format=json"))); err != nil {
		t.Error(err)
	}
	checkLines(t, madcap(t, "devices", "--format=ndjson"))
	for args, want := range map[string]string{
		"devices": "DEVICE  PORT  INTERFACE  LINK LAYER  STATE   TAP        CAPTURE WITH\n" +
			"mlx5_0  1     -          InfiniBand  active  -          ibdump -d mlx5_0 -i 1\n" +
			"rxe0    1     madcap-a   Ethernet    active  interface  madcap live -i rxe0\n",
		"devices --format csv":                      "rxe1,1,madcap-b,Ethernet,down,madcap live -i rxe1",
		"devices --format ndjson":                   `{"schema":1,"type":"device","device":"rxe0","port":1,"interface":"madcap-a","link_layer":"Ethernet","state":"active",`,
		"devices --format json":                     `"devices": [`,
		"devices --format table":                    "mlx5_0:1: the kernel tap cannot start: the kernel has no BTF",
		"live --tap interface":                      "live needs -i: there are several RDMA ports; choose from mlx5_0 (InfiniBand, active), rxe0 (madcap-a, active), rxe1",
		"live -i mlx5_0:1":                          "cannot start the kernel tap: the kernel has no BTF (CONFIG_DEBUG_INFO_BTF). Instead, run: ibdump -d mlx5_0 -i 1",
		"live -i mlx5_0 --no-data":                  "cannot start the kernel tap",
		"live -i mlx5_0 --promiscuous":              "no network interface shows; capture it with: sudo madcap live -i mlx5_0:1",
		"live -i rxe0 --tap kernel":                 "Instead, capture the interface with: madcap live --tap interface -i rxe0",
		"live -i lo --tap kernel":                   "lo has no InfiniBand or RoCE port",
		"live --tap kernel --promiscuous":           "does not go with --tap kernel",
		"--extcap-interfaces --extcap-version=4.0":  "interface {value=mlx5_0:1}{display=InfiniBand management on mlx5_0:1}",
		"--extcap-interface mlx5_0:1 --extcap-dlts": "dlt {number=197}",
		"live -i madcap-none":                       "no such RDMA device or interface",
	} {
		var out strings.Builder
		if status := run(strings.Fields(args), &out, &out); !strings.Contains(out.String(), want) || (status == exitFailed) != strings.HasPrefix(args, "live") {
			t.Errorf("madcap %s: status %d: %s", args, status, &out)
		}
	}
}

func TestLiveNamesThePortsOfGIDs(t *testing.T) {
	s := scenario.New()
	sm, client, server := s.Port(1, 0x11), s.Port(2, 0x21), s.Port(4, 0x41)
	server.Name = "host07"
	client.AskSA(sm, decode.MethodGet, decode.AttrNodeRecord, 0).Do(server.NodeRecord())
	path := client.PathTo(server)
	path.DLID = 0
	client.AskPath(sm, server).Do(path)

	p, pipe, _ := followPipe(t)
	data, err := os.ReadFile(s.File(t))
	must(t, err)
	_, err = pipe.Write(data)
	must(t, err)
	if rest := p.stdout.await(t, "fe80::41"); !strings.HasPrefix(rest, " (host07)") {
		t.Errorf("the GID has no name in:\n%s", &p.stdout)
	}
	p.end(t, os.Interrupt, exitRan)
}
