package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/dev/testnet"
)

func captureOn(t *testing.T, n *testnet.Net, device string, flags ...string) *process {
	p := newProcess(t, "madcap", append([]string{"live", "-i", device, "--format=ndjson"}, flags...)...)
	n.Start(p.Cmd)
	p.stderr.await(t, "capturing on "+device)
	return p
}

type liveSummary struct {
	MADs, Data, Truncated, Dropped int
	Findings                       []map[string]any
}

func summaryOf(t *testing.T, p *process) (s liveSummary, rules string) {
	s = decodeJSON[liveSummary](t, "{"+p.stdout.await(t, `"type":"summary",`))
	for _, f := range s.Findings {
		rules += fmt.Sprint(f["rule"], " ")
	}
	return s, strings.TrimSpace(rules)
}

func checkSavedFindings(t *testing.T, live liveSummary, files ...string) {
	t.Helper()
	saved := decodeJSON[liveSummary](t, madcap(t, append([]string{"analyze", "--format=json"}, files...)...))
	if diff := cmp.Diff(live.Findings, saved.Findings); diff != "" {
		t.Errorf("the file gives other findings (-live +file):\n%s", diff)
	}
}

func TestLiveOnAVethPair(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sample, device, flag string
		mads, data           int
		rules                string
	}{
		{"cm-rping-ipv4.pcap", testnet.Near, "--promiscuous", 5, 36, ""},
		{"cm-rping-ipv6.pcap", testnet.Far, "--no-data", 5, 0, ""},
		{"cm-rping-vlan.pcap", testnet.Near, "--all", 5, 36, ""},
		{"cm-rping-vlan.pcap", "any", "--all", 10, 72, "capture-duplicates"},
		{"cm-no-listener.pcap", testnet.Near, "--all", 12, 0, "cm-reject-loop"},
		{"rmpp-100k.pcap", testnet.Near, "--rotate-size=64K", 472, 0, ""},
		{"rmpp-bad-first-flag.pcap", testnet.Near, "--all", 4, 0, "rmpp-bad-first rmpp-aborted"},
	} {
		t.Run(c.sample+" on "+c.device, func(t *testing.T) {
			t.Parallel()
			n, folder := testnet.New(t), t.TempDir()
			p := captureOn(t, n, c.device, c.flag, "-w", filepath.Join(folder, "run.pcapng"))
			n.Replay(testenv.Sample(t, c.sample))
			p.end(t, os.Interrupt, exitRan)
			s, rules := summaryOf(t, p)
			if s.MADs != c.mads || s.Data != c.data || s.Truncated+s.Dropped > 0 || rules != c.rules {
				t.Errorf("got %+v", s)
			}
			files, _ := filepath.Glob(filepath.Join(folder, "*"))
			if rotates := strings.Contains(c.flag, "rotate"); rotates != (len(files) > 1) {
				t.Errorf("wrote %v", files)
			}
			checkSavedFindings(t, s, files...)
		})
	}
}

func TestLiveFileOutlastsAKill(t *testing.T) {
	t.Parallel()
	n, file := testnet.New(t), filepath.Join(t.TempDir(), "run.pcapng")
	p := captureOn(t, n, testnet.Near, "-w", file)
	n.Replay(testenv.Sample(t, "cm-no-listener.pcap"))
	p.stdout.await(t, `"count":6`)
	p.end(t, syscall.SIGKILL, -1)
	if findings := findingsOf(t, file); len(findings) != 1 || findings[0].Rule != "cm-reject-loop" || len(findings[0].Frames) != 12 {
		t.Errorf("the file gives %+v", findings)
	}
	out, err := exec.Command(testenv.Program(t, "tshark"), "-r", file, "-Y", "infiniband.mad").Output()
	if err != nil || strings.Count(string(out), "\n") != 12 {
		t.Errorf("tshark: %v\n%s", err, out)
	}
}

func TestLiveCountsKernelDrops(t *testing.T) {
	t.Parallel()
	n, file := testnet.New(t), filepath.Join(t.TempDir(), "run.pcapng")
	p := captureOn(t, n, testnet.Near, "--buffer=256K", "--fail-on=warning", "-w", file)
	must(t, p.Process.Signal(syscall.SIGSTOP))
	must(t, unix.Waitid(unix.P_PID, p.Process.Pid, new(unix.Siginfo), unix.WSTOPPED|unix.WNOWAIT, nil))
	sent := len(n.Replay(testenv.Sample(t, "cm-ucmatose-100.pcap"))) + len(n.Replay(testenv.Sample(t, "rmpp-100k.pcap")))
	must(t, p.Process.Signal(syscall.SIGCONT))
	p.stdout.await(t, "capture-gap")
	p.end(t, syscall.SIGTERM, exitRan)
	s, _ := summaryOf(t, p)
	if s.Dropped == 0 || s.MADs+s.Data+s.Dropped != sent {
		t.Errorf("sent %d, and got %+v", sent, s)
	}
	checkSavedFindings(t, s, file)
}

func TestLiveWhenTheInterfaceGoesDownAndAway(t *testing.T) {
	t.Parallel()
	n := testnet.New(t)
	p := captureOn(t, n, testnet.Near)
	n.IP("link set dev near0 down")
	p.stderr.await(t, "near0: the interface is down; the capture goes on")

	late := newProcess(t, "madcap", "live", "-i", testnet.Near)
	n.Start(late.Cmd)
	late.end(t, nil, exitFailed)
	late.stderr.await(t, "ip link set near0 up")

	n.IP("link set dev near0 up")
	n.AwaitCarrier()
	n.Replay(testenv.Sample(t, "cm-no-listener.pcap"))
	n.IP("link delete near0")
	p.end(t, nil, exitFailed)
	p.stderr.await(t, "near0: the interface was removed")
	if s, rules := summaryOf(t, p); s.MADs != 12 || rules != "cm-reject-loop" {
		t.Errorf("got %+v", s)
	}
}

func TestLiveOnAFullDisk(t *testing.T) {
	t.Parallel()
	n, folder := testnet.New(t), t.TempDir()
	p := newProcess(t, "sh", "-c", `mount -t tmpfs -o size=32k none "$0" && exec madcap live -i near0 -w "$0/run.pcapng"`, folder)
	p.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	n.Start(p.Cmd)
	p.stderr.await(t, "capturing on")
	n.Replay(testenv.Sample(t, "rmpp-100k.pcap"))
	p.end(t, nil, exitFailed)
	p.stderr.await(t, "run.pcapng: no space left on device")
	p.stdout.await(t, "Examined")
}

func TestLiveWithoutPermission(t *testing.T) {
	n := testnet.New(t)
	// The folders of a test are closed to other users.
	folder, err := os.MkdirTemp("", "madcap")
	must(t, err)
	defer os.RemoveAll(folder)
	must(t, os.Chmod(folder, 0o755))
	program := filepath.Join(folder, "madcap")
	must(t, exec.Command("cp", testenv.Program(t, "madcap"), program).Run())
	asNobody := func(status int) *process {
		p := newProcess(t, program, "live", "-i", testnet.Near, "--duration=10ms")
		p.Dir, p.Env, p.SysProcAttr = folder, []string{}, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		n.Start(p.Cmd)
		p.end(t, nil, status)
		return p
	}
	advice := asNobody(exitFailed).stderr.await(t, "sudo setcap ")
	must(t, exec.Command(testenv.Program(t, "setcap"), strings.Fields(advice)...).Run())
	asNobody(exitRan)
}

func TestLiveOnATerminal(t *testing.T) {
	t.Parallel()
	n := testnet.New(t)
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer master.Close()
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer terminal.Close()

	p := newProcess(t, "madcap", "live", "-i", testnet.Near)
	p.Stdout, p.Stderr = terminal, terminal
	n.Start(p.Cmd)
	go func() { _, _ = io.Copy(&p.stdout, master) }()
	p.stdout.await(t, "capturing on")
	n.Replay(testenv.Sample(t, "cm-rping-ipv4.pcap"))
	status := regexp.MustCompile(`closed by client.*\n(?s:.*)\r\d+s  5 MADs \(\d+/s\)  36 data \(\d+/s\)  0 dropped`)
	eventually(t, func() (bool, string) { return status.MatchString(p.stdout.String()), p.stdout.String() })
	p.end(t, os.Interrupt, exitRan)
}

func TestSystemdUnit(t *testing.T) {
	unit, err := os.ReadFile(filepath.Join(testenv.ModuleDir(), "packaging", "systemd", "madcap.service"))
	must(t, err)
	flags, _ := liveCommand.flags()
	must(t, flags.Parse(strings.Fields(string(regexp.MustCompile(`MADCAP_FLAGS=(.*)"`).FindSubmatch(unit)[1]))))

	path := filepath.Join(t.TempDir(), "madcap.service")
	must(t, os.WriteFile(path, []byte(strings.Replace(string(unit), "/usr/bin/madcap", testenv.Program(t, "madcap"), 1)), 0o644))
	out, err := exec.Command(testenv.Program(t, "systemd-analyze"), "verify", path).CombinedOutput()
	if err != nil || strings.Contains(string(out), "madcap.service") {
		t.Errorf("systemd-analyze: %v\n%s", err, out)
	}
}
