package cli

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
)

var hostileTexts = []string{
	"=cmd|' /C calc'!A0",
	"@SUM(1);=1+1; -2",
	"\x1b[2J\x1b]0;title\x07\r\nline\x7f\u009b\u202e\xff",
	`"]; evil [label="\N &lt; <script>\`,
	strings.Repeat("界", 21),
}

// hostileCapture has ports with hostile names that move, are listed by the SA, and refuse
// connections with hostile private data.
func hostileCapture(t *testing.T) (file string, targets []string) {
	s := scenario.New()
	sm := s.Port(1, 0x11).Named(hostileTexts[0])
	var records []scenario.Layer
	for i, hostile := range hostileTexts {
		route := decode.Route{byte(1 + i)}
		port := s.Port(decode.LID(10+i), decode.GUID(0x21+0x10*i)).Named(hostile)
		sm.Discover(port, route)
		sm.Assign(port, route, decode.LID(20+i))
		records = append(records, port.NodeRecord())
		c := sm.Dial(port, 7471)
		c.Private = []byte(hostile[:min(len(hostile), 56)])
		targets = append(targets, fmt.Sprint(c.REQ()))
		c.REJ(decode.RejectConsumer, []byte(hostile)...)
		s.Wait(time.Second)
	}
	query := s.Port(2, 0x13).AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, 0)
	targets = append(targets, fmt.Sprint(query.Request()))
	query.Table(records...).Complete()
	return s.File(t), targets
}

func TestHostileTextStaysText(t *testing.T) {
	file, targets := hostileCapture(t)
	commands := [][]string{{"packets", "-v", file}, {"packets", "-v", "--format=json", file}, {"fabric", "--format=dot", file}}
	for _, format := range []string{"table", "json", "ndjson", "csv"} {
		for _, command := range []string{"analyze", "flows", "fabric", "packets"} {
			commands = append(commands, []string{command, "--format=" + format, file})
		}
	}
	for _, target := range targets {
		commands = append(commands, []string{"show", file, target}, []string{"show", "--format=json", file, target})
	}
	formula := regexp.MustCompile(`(^|;)[\s"]*[=+@-]`)
	for _, args := range commands {
		out := madcap(t, args...)
		if args[0] != "show" && !strings.Contains(out, "calc") {
			t.Errorf("madcap %v shows no hostile text, so it tests nothing", args)
		}
		if i := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == utf8.RuneError }); i >= 0 {
			t.Errorf("madcap %v lets through %q", args, out[i:min(len(out), i+20)])
		}
		switch args[1] {
		case "--format=json":
			decodeJSON[any](t, out)
		case "--format=csv":
			rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range rows {
				for _, cell := range row {
					if formula.MatchString(cell) {
						t.Errorf("madcap %v gives the formula %q", args, cell)
					}
				}
			}
		}
	}
}

func renderSVG(t *testing.T, args ...string) string {
	t.Helper()
	dot := exec.Command(testenv.Program(t, "dot"), "-Tsvg")
	dot.Stdin = strings.NewReader(madcap(t, append([]string{"fabric", "--format=dot"}, args...)...))
	svg, err := dot.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(svg)
}

func TestGraphvizDrawsEveryPortAndLink(t *testing.T) {
	hostile, _ := hostileCapture(t)
	for _, file := range []string{testenv.Sample(t, "ib-healthy.pcap.gz"), hostile} {
		svg := renderSVG(t, file)
		want := decodeJSON[struct{ Ports, Links []any }](t, madcap(t, "fabric", "--format=json", file))
		if nodes, edges := strings.Count(svg, `class="node"`), strings.Count(svg, `class="edge"`); nodes == 0 || nodes != len(want.Ports) || edges != len(want.Links) {
			t.Errorf("%s: %d nodes and %d edges for %d ports and %d links", file, nodes, edges, len(want.Ports), len(want.Links))
		}
	}
	if svg := renderSVG(t, hostile); !strings.Contains(svg, `evil [label=&quot;\N &amp;lt; &lt;script&gt;\`) {
		t.Errorf("the hostile name is not drawn as it is:\n%s", svg)
	}
}

func TestKeysStayHidden(t *testing.T) {
	const key, inHex, raw = 0x5ec2e7c0ffee1234, "5ec2e7c0", "\x5e\xc2\xe7\xc0"
	s := scenario.New()
	sm, port := s.Port(1, 0x11), s.Port(2, 0x21)
	info := port.PortInfo(sm)
	info.MKey = key
	smp := sm.SMP(port, nil, decode.MethodGet, decode.AttrPortInfo)
	smp.MKey = key
	smp.Do(info)
	query := port.AskSA(sm, decode.MethodGetTable, decode.AttrPortInfoRecord, 0)
	query.SA.SMKey = key
	query.Request()
	var records []scenario.Layer
	for range 12 {
		records = append(records, &decode.PortInfoRecord{LID: 2, Port: 1, Info: *info})
	}
	query.Table(records...).Complete()
	file, out := s.File(t), filepath.Join(t.TempDir(), "out")

	for _, args := range [][]string{
		{"packets", "-v", file}, {"packets", "-v", "--format=json", file}, {"show", file, "1"}, {"show", file, "3"},
		{"extract", file, "1", "-w", out}, {"extract", file, "3", "-w", out}, {"extract", file, "3", "--payload", out},
	} {
		leaks := func(flags ...string) bool {
			os.Remove(out)
			shown := madcap(t, append(args, flags...)...)
			written, _ := os.ReadFile(out)
			return strings.Contains(shown, inHex) || strings.Contains(string(written), raw)
		}
		if leaks() || !leaks("--show-keys") {
			t.Errorf("madcap %v shows the key: %v; with --show-keys: %v", args, leaks(), leaks("--show-keys"))
		}
	}
	madcap(t, "extract", file, "3", "-w", out)
	if report := madcap(t, out); !strings.Contains(report, "ICRCs correct") {
		t.Errorf("zeroing the keys broke the ICRCs:\n%s", report)
	}
}
