//go:build !nobrowser

package html

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/bench/load"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/text"
)

// Expressions about the page.
const (
	shownFlows  = `[...document.querySelectorAll(".flow")].filter(f => f.checkVisibility()).map(f => f.querySelector(".opened").id)`
	focusedFlow = `document.activeElement.closest(".flow")?.querySelector(".opened").id`
	background  = `getComputedStyle(document.body).backgroundColor`
)

// inSight says whether an element is unfolded and starts inside the window.
func inSight(id string) string {
	return fmt.Sprintf(`(e => e.checkVisibility() && e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().top < innerHeight)(document.getElementById(%q))`, id)
}

var inEveryBrowser = map[string]func(*testing.T, opener){
	"search": testSearch, "sort": testSort, "keyboard": testKeyboard, "links": testLinks, "hostile text": testHostileText,
	"first screen": testFirstScreen, "lost segment": testLostSegment, "small screens": testSmallScreens, "back": testBack,
	"connections": testConnections, "ports": testPortSearch("ib-healthy.pcap.gz", "host07", `leaf2 port \d`),
	"finding facts": testFindingFacts, "data retries": testDataRetries,
}

func TestInChromium(t *testing.T) {
	started := startBrowser(t)
	tests := map[string]func(*testing.T, opener){"without script": testWithoutScript, "themes and print": testThemesAndPrint, "policy": testPolicy}
	maps.Copy(tests, inEveryBrowser)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, chromiumOpener(started, t)) })
	}
}

// fourFlows has cm-1, which is rejected; mad-3, which is slow; mad-5; and mad-7, which is retried.
func fourFlows(t *testing.T) string {
	s := scenario.New()
	sm := s.Port(1, 0x11)
	c := sm.Dial(s.Port(100, 0x21), 7471)
	c.Private = []byte("a (needle)")
	c.REQ()
	c.REJ(decode.RejectInvalidServiceID)
	for i, lid := range []decode.LID{14, 9, 140} {
		port := s.Port(lid, decode.GUID(lid)<<8)
		ask := sm.SMP(port, nil, decode.MethodGet, decode.AttrNodeInfo)
		ask.Request()
		s.Wait([]time.Duration{2 * time.Second, 30 * time.Millisecond, 900 * time.Millisecond}[i])
		if lid == 140 {
			ask.Request()
		}
		ask.Answer(port.NodeInfo())
	}
	return s.File(t)
}

func testSearch(t *testing.T, open opener) {
	b := open(fourFlows(t))
	b.want(shownFlows, "cm-1,mad-7,mad-3,mad-5")
	for query, want := range map[string]string{
		"REJECTED": "cm-1", "(needle": "cm-1", "lid 14": "mad-3", "nodeinfo, LID 9": "mad-5", "0x0000000000008c00": "mad-7", "nothing like it": "",
		"lid 14,0": "",
	} {
		b.click("h1")
		b.search(query)
		b.want(shownFlows, want)
	}
	b.load("")
	b.click("#marked")
	b.want(shownFlows, "cm-1,mad-7")
	b.want(`document.getElementById("count").value`, "2 of 4 shown, 2 matching")
	b.value(`document.getElementById("kind").focus()`)
	b.press(kb.End)
	b.want(shownFlows, "mad-7")
}

func testSort(t *testing.T, open opener) {
	b := open(fourFlows(t))
	for _, step := range []struct {
		column int
		want   string
	}{
		{1, "cm-1,mad-3,mad-5,mad-7"}, {1, "mad-7,mad-5,mad-3,cm-1"},
		{8, "mad-3,mad-7,mad-5,cm-1"}, {9, "mad-7,cm-1,mad-3,mad-5"}, {4, "cm-1,mad-5,mad-3,mad-7"},
	} {
		b.click(fmt.Sprintf("#columns > :nth-child(%d)", step.column))
		b.want(shownFlows, step.want)
	}
}

func testKeyboard(t *testing.T, open opener) {
	b := open(fourFlows(t))
	b.search(strings.Repeat(kb.ArrowDown, 3))
	b.want(focusedFlow, "mad-3")
	for _, step := range [][2]string{{kb.Enter, "true"}, {kb.ArrowLeft, "false"}, {kb.ArrowRight, "true"}, {kb.Enter, "false"}} {
		b.press(step[0])
		b.want(`document.querySelector("#mad-3 .ladder").checkVisibility()`, step[1])
	}
	b.press(strings.Repeat(kb.ArrowUp, 3))
	b.want("document.activeElement.id", "search")
	for range 5 {
		if b.press(kb.Tab); b.value("document.activeElement.textContent") == "Flow" {
			break
		}
	}
	b.press(kb.Enter)
	b.want(shownFlows, "cm-1,mad-3,mad-5,mad-7")
}

func testLinks(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "ib-stale-lid.pcap.gz"))
	b.want(shownFlows+`.includes("mad-1540")`, "false")
	for _, id := range []string{"lid-stale-1519", "mad-1540"} {
		b.load("#" + id)
		b.want(inSight(id), "true")
	}
	b.want(focusedFlow, "mad-1540")
	// The second time, the address already names the flow.
	for range 2 {
		b.search("nothing like it")
		b.want(shownFlows, "")
		b.click(`.finding .links a[href="#mad-1522"]`)
		b.want(inSight("mad-1522"), "true")
	}
	b.click(`#mad-1522 .facts a`)
	b.want(inSight("lid-stale-1519"), "true")
	const host07 = "port-0x0002c90300400071"
	b.click(`#topology a[href="#` + host07 + `"] .moved`)
	b.want(inSight(host07), "true")
	b.click("#more")
	b.want(shownFlows+".length", b.value(`document.querySelectorAll(".flow").length`))
}

func testWithoutScript(t *testing.T, open opener) {
	b := open(fourFlows(t))
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.load("#mad-5")
	b.want(`document.getElementById("search").checkVisibility()`, "false")
	b.want(inSight("mad-5"), "true")
}

func testThemesAndPrint(t *testing.T, open opener) {
	const light, dark = "rgb(255, 255, 255)", "rgb(18, 22, 27)"
	b := open(fourFlows(t))
	b.emulate("screen", "dark")
	b.want(background, dark)
	b.emulate("screen", "light")
	b.want(background, light)
	b.click("#theme")
	b.want(background, dark)
	b.emulate("print", "dark")
	b.want(background, light)
	b.want(`["nav", "#search", "#cm-1 .ladder"].map(s => document.querySelector(s).checkVisibility())`, "false,false,true")
	const printable, eightPoints = 688, 10.7 // of A4, in pixels
	b.size(printable, 900)
	b.want(cutOff, "")
	b.want(fmt.Sprintf(smallText, eightPoints), "")
	for _, step := range [][2]string{{"beforeprint", "true"}, {"afterprint", "false"}} {
		b.value(fmt.Sprintf(`dispatchEvent(new Event(%q))`, step[0]))
		b.want(`document.querySelector(".finding.error .about p").checkVisibility()`, step[1])
	}
}

func testHostileText(t *testing.T, open opener) {
	hostile := []string{
		`</title></svg><script>window.evil=1</script>`,
		`"'><img src=evil onerror="window.evil=1">`,
		`</style></td><a href=javascript:evil=1>&lt;{{.}}<!--`,
		"\x1b[2J\r\n\u202e\xff" + strings.Repeat("界", 14),
		strings.Repeat("W", 56),
	}
	s := scenario.New()
	sm, leaf := s.Port(1, 0x11), s.Switch(2, 0x1000).Named(hostile[0])
	sm.Discover(leaf, decode.Route{1})
	var records []scenario.Layer
	for i, name := range hostile {
		route := decode.Route{1, byte(2 + i)}
		port := s.Port(decode.LID(10+i), decode.GUID(0x21+0x10*i)).Named(name)
		sm.Discover(port, route)
		sm.Assign(port, route, decode.LID(20+i))
		records = append(records, port.NodeRecord())
		c := sm.Dial(port, 7471)
		c.Private = []byte(name)
		c.REQ()
		c.REJ(decode.RejectConsumer, []byte(name)...)
		s.Wait(time.Second)
	}
	query := sm.AskSA(leaf, decode.MethodGetTable, decode.AttrNodeRecord, 0)
	query.Request()
	query.Table(records...).Complete()

	b := open(s.File(t))
	b.click("#more")
	b.value(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	b.want(`[window.evil, document.scripts.length, document.querySelectorAll("img, [onerror], a:not([href^='#'])").length]`, ",1,0")
	b.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
	for _, place := range []string{"#findings", "#rows summary", "#rows .ladder", "#rows td", "#topology", "#ports"} {
		shown := b.value(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, place))
		if strings.ContainsAny(shown, "\x1b\r\u202e\ufffd") {
			t.Errorf("%s holds a control character", place)
		}
		for _, name := range hostile {
			if start := text.Printable(name)[:20]; !strings.Contains(shown, start) {
				t.Errorf("%s does not show %q as text", place, start)
			}
		}
	}
}

// testPolicy adds what a flaw in escaping would, and so also shows that complaints are heard.
func testPolicy(t *testing.T, open opener) {
	b := open(fourFlows(t))
	b.value(`window.refused = [], addEventListener("securitypolicyviolation", e => refused.push(e.effectiveDirective))`)
	b.value(`document.body.append(Object.assign(document.createElement("script"), {text: "window.evil = 1"}), Object.assign(new Image, {src: "beside.png"}))`)
	b.want(`[window.evil, ...refused.sort()]`, ",img-src,script-src-elem")
	if complaints := b.chromium().takeComplaints(); !slices.ContainsFunc(complaints, func(c string) bool { return strings.Contains(c, "Content Security Policy") }) {
		t.Errorf("the browser reports only %q", complaints)
	}
}

// BenchmarkOpen times Chromium as it opens and paints the page of a million packets.
func BenchmarkOpen(b *testing.B) {
	browser := startBrowser(b)
	for _, traffic := range load.All() {
		b.Run(traffic.Name, func(b *testing.B) {
			capture, _ := traffic.Bytes(b, 1_000_000)
			file := filepath.Join(b.TempDir(), "capture.pcap")
			if err := os.WriteFile(file, capture, 0o666); err != nil {
				b.Fatal(err)
			}
			page := chromiumOpener(browser, b)(file)
			for b.Loop() {
				page.load("")
				page.do(chromedp.Evaluate[chromedp.Void]("new Promise(done => requestAnimationFrame(() => setTimeout(done)))", chromedp.EvalAwaitPromise))
			}
			b.ReportMetric(float64(page.bytes)/1e6, "MB")
		})
	}
}
