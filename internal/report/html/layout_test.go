//go:build !nobrowser

package html

import (
	"fmt"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
)

// wholly says whether the first element that a selector finds lies inside the window.
func wholly(selector string) string {
	return fmt.Sprintf(`(r => r.width > 0 && r.top >= 0 && r.bottom <= innerHeight && r.left >= 0 && r.right <= innerWidth)(document.querySelector(%q).getBoundingClientRect())`, selector)
}

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector)
}

const (
	unfold = `document.querySelectorAll(".flow:not([hidden]), #fabric details").forEach(d => d.open = true)`
	// cutOff lists what reaches past the window with no sign of it.
	cutOff = `[...document.querySelectorAll("main :not(svg svg)")].filter(e => e.checkVisibility() && !e.closest(".scroll.cut") &&
		(r => r.width && (r.left < 0 || r.right > document.documentElement.clientWidth + 1))(e.getBoundingClientRect())).slice(0, 3).map(e => e.outerHTML.slice(0, 99))`
	// smallText lists the text that is drawn smaller than some pixels.
	smallText = `[...document.querySelectorAll("svg text, .ladder span, td, .columns > *")].filter(e => e.checkVisibility() &&
		parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM ? Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b) : e.currentCSSZoom) < %v).slice(0, 3).map(e => e.outerHTML)`
	// overlaps lists the labels of charts that run into each other.
	overlaps = `[...document.querySelectorAll(".chart")].flatMap(chart => {
		const boxes = [...chart.querySelectorAll("text")].filter(e => getComputedStyle(e).display != "none").map(e => [e.textContent, e.getBoundingClientRect()]);
		return boxes.filter(([, a], i) => boxes.slice(0, i).some(([, b]) => a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < 8)).map(([text]) => text)})`
)

func testFirstScreen(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "cm-no-listener.pcap"))
	b.size(1366, 650)
	b.want(wholly("#verdict .next"), "true")
	b.want(textOf("#verdict .next")+`.includes("rdma resource show")`, "true")
}

func testLostSegment(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "rmpp-lost-segment.pcap"))
	b.want(textOf(".ladder .lost > :nth-child(2)"), "DATA 5")
	// The ring lies halfway between the grid lines of 4 and 6.
	b.want(`(middle => Math.abs(middle(document.querySelector(".chart .halo")) - [...document.querySelectorAll("#rmpp-1 .chart text.end")]
		.filter(e => e.textContent == 4 || e.textContent == 6).reduce((sum, e) => sum + middle(e) / 2, 0)) < 4)(e => (r => r.top + r.height / 2)(e.getBoundingClientRect()))`, "true")
}

func testSmallScreens(t *testing.T, open opener) {
	for _, name := range []string{"rmpp-lost-segment.pcap", "ib-counters.pcap.gz"} {
		b := open(testenv.Sample(t, name))
		b.value(unfold)
		for _, width := range []int{390, 768} {
			b.size(width, 800)
			for _, faults := range []string{cutOff, overlaps, fmt.Sprintf(smallText, 11)} {
				b.want(faults, "")
			}
			b.want(`document.querySelectorAll(".scroll :is(.chart, .ladder, .flow)").length`, "0")
		}
	}
}

func testBack(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "ib-stale-lid.pcap.gz"))
	b.search("LID 14, unanswered")
	b.want(shownFlows, "mad-1519,mad-1522")
	// The first link leads to a flow that the search hides, and the second to where the address points already.
	for range 2 {
		const link = `.finding.note .cited a`
		b.value(`document.querySelector(".finding.note .cited").closest("details").open = true`)
		// The place is taken at the click, as click scrolls until the layout has settled.
		b.value(`addEventListener("click", () => window.place = Math.round(scrollY), {capture: true, once: true})`)
		b.click(link)
		b.want(`document.getElementById("search").value`, "")
		place := b.value("window.place")
		b.value("history.back()")
		b.want(`[document.getElementById("search").value, Math.round(scrollY)]`, "LID 14, unanswered,"+place)
		b.want(shownFlows, "mad-1519,mad-1522")
		b.value(fmt.Sprintf(`history.replaceState(null, "", document.querySelector(%q).hash)`, link))
	}
}

func testConnections(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "cm-ucmatose-100.pcap"))
	b.click("[data-number=setup]")
	b.want(`[...document.querySelectorAll(".flow")].map(f => +f.dataset.setup).every((t, i, all) => t > 0 && (!i || t <= all[i-1]))`, "true")
	b.want(`/^[\d.]+ m?s$/.test(document.querySelector(".flow > summary > :nth-child(7)").textContent)`, "true")
	for _, query := range []string{"0x000016", "qpn 22", "QPN=0x16"} {
		b.click("h1")
		b.search(query)
		b.want(`(rows => rows.length > 0 && rows.every(f => /QPN 0x16\b/.test(f.querySelector(".ladder").innerHTML)))([...document.querySelectorAll(".flow:not([hidden])")])`, "true")
	}
}

func testPortSearch(capture, host, cable string) func(*testing.T, opener) {
	return func(t *testing.T, open opener) {
		b := open(testenv.Sample(t, capture))
		b.search(host)
		b.want(fmt.Sprintf(`/^%s\b[^|]*cabled to %s\./.test(%s)`, host, cable, textOf("#found li")), "true")
		b.click("#found a:last-child")
		b.want(wholly("#topology .found"), "true")
		b.want(fmt.Sprintf(`/^%s\b[^|]*$/.test(%s)`, host, textOf("#topology .found title")), "true")
	}
}

func testFindingFacts(t *testing.T, open opener) {
	b := open(testenv.Sample(t, "ib-stale-lid.pcap.gz"))
	b.want(textOf("#lid-stale-1519 dd:first-of-type"), "2026-12-25 17:14:11.909 UTC, 2.034 s into the capture, for 5.023 s")
	b.want(textOf("#lid-stale-1519 .hosts")+`.includes("LID 1 (the subnet manager)")`, "true")
	b.click("#lid-stale-1519 .hosts a")
	b.want(inSight("port-0x0002c90300400071"), "true")
}

func testDataRetries(t *testing.T, open opener) {
	s := scenario.New()
	client := s.RoCE("192.0.2.1")
	c := client.Dial(s.RoCE("192.0.2.2"), 7471)
	queue := c.Establish().Queue(client)
	queue.Request(decode.OpReadRequest, &decode.RETH{Length: 64})
	for _, pause := range []time.Duration{300, 600, 600, 600} {
		s.Wait(pause * time.Millisecond)
		queue.Resend()
	}
	b := open(s.File(t))
	b.want(`[...new Set(document.body.innerText.match(/\d+ ms apart/g))]`, "525 ms apart")
	b.want(textOf(".ladder")+`.includes("525 ms apart")`, "true")
	b.want(textOf(".flow > summary > :nth-child(9)"), "4")
}

func TestLongLargeSubnetInChromium(t *testing.T) {
	testPortSearch("large/ib-healthy-648-hosts.pcap.gz", "host417", `\S+ port \d+`)(t, chromiumOpener(startBrowser(t), t))
}
