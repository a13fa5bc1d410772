package html

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/replay"
)

func write(t testing.TB, path string) (string, []flow.Finding) {
	t.Helper()
	var page bytes.Buffer
	var b Builder
	capture := replay.Capture{Paths: []string{path}}
	a, err := capture.Analyze(flows.Options{OnFlow: b.Consider})
	if err != nil {
		t.Fatal(err)
	}
	findings := a.Findings()
	b.SetAnalysis(Analysis{Files: []File{{path, filepath.Base(path)}}, Rules: rules.All(), Summary: a.Summary(), Findings: findings, Fabric: a.Fabric()})
	if err := errors.Join(capture.Gather(&b), b.Write(&page, "v1")); err != nil {
		t.Fatal(err)
	}
	return page.String(), findings
}

func captures(pattern, page string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func wantAll(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
}

// checkPage checks what holds for every page, and returns its anchors.
func checkPage(t *testing.T, page string) map[string]bool {
	t.Helper()
	anchors := make(map[string]bool)
	for _, id := range captures(` id="([^"]*)"`, page) {
		if anchors[id] {
			t.Errorf("two elements are called %s", id)
		}
		anchors[id] = true
	}
	for _, link := range captures(` href="([^"]*)"`, page) {
		if anchor, inside := strings.CutPrefix(link, "#"); link != "data:," && (!inside || !anchors[anchor]) {
			t.Errorf("the link %s leads nowhere on the page", link)
		}
	}
	for _, slip := range []string{"NaN", "Inf ", "ZgotmplZ", "%!", "--all shows"} {
		if strings.Contains(page, slip) {
			t.Errorf("the page holds %q", slip)
		}
	}
	if len(page) >= 10_000_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	return anchors
}

func TestEverySample(t *testing.T) {
	for i, file := range testenv.Samples(t) {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			page, findings := write(t, file)
			anchors := checkPage(t, page)
			for _, f := range findings {
				for _, anchor := range append(captures(`(\w+-\d+)`, fmt.Sprint(f.Flows)), string(f.ID)) {
					if !anchors[anchor] {
						t.Errorf("the page lacks %s", anchor)
					}
				}
			}
			if unlinked := captures(`<td>((?:cm|sidr|rmpp|mad)-\d+) `, page); unlinked != nil {
				t.Errorf("the page lacks %v, which hold cited frames", unlinked)
			}
			alarmed := slices.ContainsFunc(findings, func(f flow.Finding) bool { return f.Severity > flow.Note })
			if verdict := captures(`<h1>(.*)</h1>`, page)[0]; strings.HasPrefix(verdict, "No ") == alarmed {
				t.Errorf("the verdict is %q", verdict)
			}
		})
	}
}

func TestSameBytesEachTime(t *testing.T) {
	for _, name := range []string{"ib-link-flap.pcap.gz", "rmpp-lost-segment-100k.pcap"} {
		first, _ := write(t, testenv.Sample(t, name))
		if second, _ := write(t, testenv.Sample(t, name)); first != second {
			t.Errorf("%s gave two pages", name)
		}
	}
}

func TestOnlyAPageWithoutFindingsLooksClean(t *testing.T) {
	for name, grade := range map[string]string{"cm-rping-ipv4.pcap": "clean", "cm-rping-snap128.pcap": "note", "cm-no-listener.pcap": "error"} {
		page, _ := write(t, testenv.Sample(t, name))
		wantAll(t, page, `<div class="card `+grade+`">`)
	}
}

func TestCaptureWithoutMADs(t *testing.T) {
	s := scenario.New()
	s.Port(1, 0x11).SendIP(s.Port(2, 0x21))
	page, _ := write(t, s.File(t))
	checkPage(t, page)
	wantAll(t, page, "<h1>No management traffic to examine</h1>", "capture-no-mads")
}

func TestKeysStayHidden(t *testing.T) {
	const key = 0x5ec2e7c0ffee1234
	s := scenario.New()
	sm, port := s.Port(1, 0x11), s.Port(2, 0x21)
	info := port.PortInfo(sm)
	info.MKey = key
	for range 2 {
		set := sm.SMP(port, nil, decode.MethodSet, decode.AttrPortInfo, info)
		set.MKey = key
		set.Request()
		s.Wait(time.Second)
		set.Do(info)
	}
	query := port.AskSA(sm, decode.MethodGetTable, decode.AttrPortInfoRecord, 0)
	query.SA.SMKey = key
	query.Request()
	query.Table(slices.Repeat([]scenario.Layer{&decode.PortInfoRecord{LID: 2, Port: 1, Info: *info}}, 12)...).Complete()
	page, _ := write(t, s.File(t))
	wantAll(t, page, "<td>MKey<td>hidden", "<td>SMKey<td>hidden", "PortInfoRecords")
	for _, form := range []string{"5ec2e7c0", "ffee1234", fmt.Sprint(uint64(key))} {
		if strings.Contains(page, form) {
			t.Errorf("the page shows the key as %s", form)
		}
	}
}

// crowdedCapture has more healthy flows and more findings than a page holds, and after them one
// finding of another rule and one slow answer.
func crowdedCapture(t *testing.T) (file string, unanswered, slow flow.ID) {
	s := scenario.New()
	sm, port := s.Port(1, 0x11), s.Port(2, 0x21)
	ask := func() *scenario.Exchange { return sm.SMP(port, nil, decode.MethodGet, decode.AttrPortInfo) }
	for range 2 * mostFlows {
		ask().Do(port.PortInfo(sm))
	}
	for i := range 2 * mostFindings {
		c := s.RoCE(fmt.Sprint("192.0.2.", i+1)).Dial(s.RoCE(fmt.Sprint("198.51.100.", i+1)), uint16(1000+i))
		c.REQ()
		c.REJ(decode.RejectConsumer, byte(i))
	}
	lost := sm.SMP(s.Port(3, 0x31), nil, decode.MethodGet, decode.AttrNodeInfo)
	unanswered = flow.ID{Kind: flow.MAD, Frame: lost.Request()}
	for range 3 {
		s.Wait(time.Second)
		lost.Request()
	}
	late := ask()
	slow = flow.ID{Kind: flow.MAD, Frame: late.Request()}
	s.Wait(50 * time.Millisecond)
	late.Answer(port.PortInfo(sm))
	return s.File(t), unanswered, slow
}

func TestCrowdedCaptureKeepsWhatMatters(t *testing.T) {
	file, unanswered, slow := crowdedCapture(t)
	page, findings := write(t, file)
	anchors := checkPage(t, page)
	if !anchors[unanswered.String()] || !anchors[slow.String()] || !anchors[fmt.Sprint("mad-unanswered-", unanswered.Frame)] {
		t.Errorf("the page lacks %v, its finding, or %v", unanswered, slow)
	}
	if rejected := strings.Count(page, `data-kind="cm"`); rejected != 2*mostFindings {
		t.Errorf("the page has %d of the rejected connections", rejected)
	}
	const flows = 2*mostFlows + 2*mostFindings + 2
	wantAll(t, page,
		fmt.Sprintf("%d of %d findings: ", len(findings)-strings.Count(page, "<article"), len(findings)),
		fmt.Sprintf("%d of %d flows, all of which were examined. No rule fired", flows-strings.Count(page, `class="flow"`), flows))
}

func TestLargeFlowsAreCutByBytes(t *testing.T) {
	s := scenario.New()
	sm, client := s.Port(1, 0x11), s.Port(2, 0x21)
	records := slices.Repeat([]scenario.Layer{s.Port(3, 0x31).Named(strings.Repeat(`"`, 64)).NodeRecord()}, 30)
	const queries = mostFlows / 2
	for range queries {
		query := client.AskSA(sm, decode.MethodGetTable, decode.AttrNodeRecord, 0)
		query.Request()
		query.Table(records...).Complete()
	}
	page, _ := write(t, s.File(t))
	checkPage(t, page)
	shown := strings.Count(page, `class="flow"`)
	wantAll(t, page, fmt.Sprintf("%d of %d flows, all", 2*queries-shown, 2*queries))
}
