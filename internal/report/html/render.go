package html

import (
	"cmp"
	"html/template"
	"strings"
	"time"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// renderer holds the templates, and measures what they make of the parts of a page.
type renderer struct {
	templates *template.Template
	// anchors holds the flows, findings and ports of the page. While it is nil, all count as present.
	anchors map[string]bool
	clock   text.Clock
	err     error
}

func newRenderer() *renderer {
	r := new(renderer)
	r.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"present":  func(anchor string) bool { return anchor != "" && (r.anchors == nil || r.anchors[anchor]) },
		"spans":    spans,
		"seconds":  func(at time.Duration) string { return r.clock.Cell(at) },
		"moment":   func(at time.Duration) string { return r.clock.Words(at) },
		"filled":   func(s string) string { return r.clock.Fill(s) },
		"chart":    func(d *drawing) chart { return newChart(d, r.clock) },
		"duration": text.Duration,
		"kindName": report.KindName,
	}).ParseFS(templateFiles, "assets/*.tmpl"))
	return r
}

// linkOnly keeps links from leading to what the page left out.
func (r *renderer) linkOnly(p *page) {
	r.anchors = make(map[string]bool)
	for _, f := range p.Findings {
		r.anchors[f.Anchor()] = true
	}
	for _, f := range p.Flows {
		r.anchors[f.ID.String()] = true
	}
	if p.Fabric != nil {
		for _, port := range p.Fabric.Ports {
			r.anchors[port.Anchor] = true
		}
	}
}

type byteCount int

func (n *byteCount) Write(b []byte) (int, error) {
	*n += byteCount(len(b))
	return len(b), nil
}

// fit returns the first items, as many as a template renders within a budget.
func fit[T any](r *renderer, name string, items []T, budget byteCount) []T {
	var used byteCount
	for i, item := range items {
		if r.err = cmp.Or(r.err, r.templates.ExecuteTemplate(&used, name, item)); used > budget {
			return items[:i]
		}
	}
	return items
}

// span is a stretch of a sentence.
type span struct {
	Text string
	Code bool
}

// spans splits a sentence at the backquotes around its commands.
func spans(sentence string) (out []span) {
	parts := strings.Split(sentence, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: sentence}}
	}
	for i, part := range parts {
		out = append(out, span{part, i%2 == 1})
	}
	return out
}
