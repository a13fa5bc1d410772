// Package dot draws a subnet in the language of Graphviz.
package dot

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// Graphviz reads backslash sequences and HTML entities even inside quotes.
var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

func quote(s string) string { return `"` + escape.Replace(s) + `"` }

// Write draws each port as a node and each link as an edge. A master subnet manager has a double border.
func Write(w io.Writer, s report.Subnet) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "graph fabric {")
	fmt.Fprintln(out, `  graph [rankdir=LR, ranksep=1.5, overlap=false];`)
	fmt.Fprintln(out, `  node [fontname="Helvetica", fontsize=10];`)
	fmt.Fprintln(out, `  edge [fontname="Helvetica", fontsize=8];`)

	masters := make(map[decode.GUID]bool)
	for _, m := range s.Managers {
		masters[m.GUID] = m.History[len(m.History)-1].State == decode.SMMaster
	}
	drawn := make(map[decode.GUID]bool)
	draw := func(guid decode.GUID) {
		if p := s.Known[guid]; p != nil && !drawn[guid] {
			drawn[guid] = true
			fmt.Fprintf(out, "  %q [%s];\n", guid, nodeAttributes(p, masters[guid]))
		}
	}
	for _, p := range s.Ports {
		draw(p.GUID)
	}
	hops := hopsFromHosts(s.Links, s.Known)
	for _, l := range s.Links {
		// dot ranks the head of an edge after its tail, which puts spines first and hosts last.
		if hops[l.A.GUID] < hops[l.B.GUID] {
			l.A, l.B = l.B, l.A
		}
		draw(l.A.GUID)
		draw(l.B.GUID)
		attributes := fmt.Sprintf("taillabel=%d, headlabel=%d", l.A.Number, l.B.Number)
		if rate := strings.TrimSpace(fmt.Sprint(l.Width, " ", l.Speed)); rate != "" {
			attributes += ", tooltip=" + quote(rate)
		}
		attributes += troubleAttributes(l)
		fmt.Fprintf(out, "  %q -- %q [%s];\n", l.A.GUID, l.B.GUID, attributes)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// troubleAttributes marks a link that is down, bad or slow, in words too.
func troubleAttributes(l flow.Link) string {
	switch {
	case l.State == decode.PortDown:
		return `, style=dashed, color=red, fontcolor=red, label="down"`
	case l.Faulty && l.Degraded:
		return ", color=red, fontcolor=red, penwidth=3, label=" + quote("errors, "+l.Rate().String())
	case l.Faulty:
		return `, color=red, fontcolor=red, penwidth=3, label="errors"`
	case l.Degraded:
		return ", color=darkorange, fontcolor=darkorange, penwidth=3, label=" + quote(l.Rate().String())
	case l.Downs > 0:
		return `, style=dashed, color=darkorange, fontcolor=darkorange, label="was down"`
	}
	return ""
}

func nodeAttributes(p *flow.Port, master bool) string {
	label, style := report.PortName(p)+"\nLID "+report.LIDRange(p.LID, p.LMC), "shape=box, style=rounded"
	if p.Type == decode.NodeSwitch {
		style = "shape=box, style=filled, fillcolor=lightgrey"
	}
	if master {
		label, style = label+", master SM", style+", peripheries=2"
	}
	if p.Absence != "" {
		label, style = label+"\n"+report.Absence(p, text.Clock{}), style+", color=red, fontcolor=red"
	}
	return "label=" + quote(label) + ", " + style
}

// hopsFromHosts returns how many links lie between each port and the nearest one that is no switch.
func hopsFromHosts(links []flow.Link, ports map[decode.GUID]*flow.Port) map[decode.GUID]int {
	neighbours := make(map[decode.GUID][]decode.GUID)
	for _, l := range links {
		neighbours[l.A.GUID] = append(neighbours[l.A.GUID], l.B.GUID)
		neighbours[l.B.GUID] = append(neighbours[l.B.GUID], l.A.GUID)
	}
	hops := make(map[decode.GUID]int)
	var queue []decode.GUID
	for guid, p := range ports {
		if p.Type != decode.NodeSwitch {
			hops[guid], queue = 0, append(queue, guid)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range neighbours[queue[0]] {
			if _, reached := hops[next]; !reached {
				hops[next], queue = hops[queue[0]]+1, append(queue, next)
			}
		}
	}
	return hops
}
