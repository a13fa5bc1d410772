// Package html writes an analysis as one page, for a reader who has neither madcap nor the capture.
// The page is complete without its script, which only searches, sorts and follows links.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

// The bytes that each part of a page may take. With the parts of fixed size they stay under 10 MB.
const (
	findingBytes  = 1_500_000
	flowBytes     = 5_000_000
	portBytes     = 800_000
	topologyBytes = 1_200_000
	tableBytes    = 250_000
)

var (
	//go:embed assets/*.tmpl
	templateFiles embed.FS
	//go:embed assets/report.css
	style string
	//go:embed assets/report.js
	script string
)

// File is a piece of a capture. Where a finding gives its Path, the page gives its Name.
type File struct{ Path, Name string }

// page is what the templates show.
type page struct {
	Title, Version, Headline string
	// Verdict is the tally of the findings, and Grade the worst severity or "clean".
	Verdict, Grade string
	Examined       []report.Field
	Clock          text.Clock
	Hidden         string
	// Pieces says that the capture has several files, and Overlap that they cover the same time.
	Pieces, Overlap bool
	// LeftOut says in sentences what did not fit.
	LeftOut []string

	Timeline *drawing
	Findings []*finding
	Flows    []*flowView
	// AllFlows counts the flows of the capture.
	AllFlows uint64
	Fabric   *fabric

	summary  flow.Summary
	managers []flow.Manager
	rules    map[string]*check.Rule
	rename   *strings.Replacer
}

func (p *page) describe(files []File, s flow.Summary, findings []flow.Finding) {
	var pairs []string
	for _, f := range files {
		pairs = append(pairs, text.Printable(f.Path), text.Printable(f.Name))
	}
	p.summary, p.rename = s, strings.NewReplacer(pairs...)
	p.Title, p.Pieces = text.Printable(files[0].Name), len(files) > 1
	if p.Pieces {
		p.Title += " and " + text.Count(len(files)-1, "more file")
	}
	p.Headline, p.Examined = report.Headline(s, p.Clock), report.Examined(s)
	for _, count := range s.Flows {
		p.AllFlows += count.Flows
	}
	if p.Grade = "clean"; len(findings) > 0 {
		p.Grade = findings[0].Severity.String()
	}
	switch {
	case len(findings) > 0 && findings[0].Severity > flow.Note:
		p.Verdict = report.Tally(findings)
	case p.Hidden != "":
		p.Verdict = "No error or warning is left to show"
	case s.MADs == 0:
		p.Grade, p.Verdict = flow.Note.String(), "No management traffic to examine"
	default:
		p.Verdict = "No error or warning in " + text.Count(s.MADs, "management datagram")
	}
}

// asset is a style sheet or a script, with the hash by which the page's policy allows it.
type asset string

// newAsset drops the carriage returns of a Windows checkout, as a browser does before it hashes.
func newAsset(source string) asset { return asset(strings.ReplaceAll(source, "\r", "")) }

func (a asset) hash() string {
	sum := sha256.Sum256([]byte(a))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (*page) Style() template.CSS { return template.CSS(newAsset(style)) }
func (*page) Script() template.JS { return template.JS(newAsset(script)) }

// Policy lets the page load nothing, and run nothing but its own script.
func (*page) Policy() string {
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " +
		newAsset(style).hash() + "; script-src " + newAsset(script).hash()
}
