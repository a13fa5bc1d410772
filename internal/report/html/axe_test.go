//go:build !nobrowser

package html

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// TestLongAccessibility needs AXE_CORE to name axe.min.js, of the npm package axe-core.
func TestLongAccessibility(t *testing.T) {
	axe, err := os.ReadFile(os.Getenv("AXE_CORE"))
	if err != nil {
		testenv.Missing(t, "needs AXE_CORE to name axe.min.js")
	}
	open := chromiumOpener(startBrowser(t), t)
	var b *tab
	for _, name := range []string{"rmpp-lost-segment.pcap", "ib-stale-sa-answer.pcap.gz", "cm-no-listener.pcap"} {
		b = open(testenv.Sample(t, name))
		b.do(chromedp.Evaluate[chromedp.Void](string(axe)))
		// axe-core takes minutes for hundreds of flows, and they are all made alike.
		b.value(`document.querySelectorAll(".flow:nth-child(n+20)").forEach(flow => flow.remove())`)
		b.value(unfold)
		for scheme, width := range map[string]int{"light": 1366, "dark": 390} {
			b.emulate("screen", scheme)
			b.size(width, 800)
			b.want(cutOff, "")
			if faults := b.axeFaults(); faults != "" {
				t.Errorf("%s, %s: %s", name, scheme, faults)
			}
		}
	}
	b.value(`document.querySelector("main").append(document.createElement("button"))`)
	if b.axeFaults() == "" {
		t.Error("axe-core passes a button without a name")
	}
}

func (b *tab) axeFaults() string {
	b.value(`window.faults = undefined, axe.run({resultTypes: ["violations"]}).then(r => window.faults = r.violations.map(v => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary))`)
	b.want("window.faults !== undefined", "true")
	return b.value("faults")
}
