package cli

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/html"
)

const formatHTML format = "html"

// writeHTML writes the report page. It is made to be sent away, so it names files without their folders.
func (a *analysis) writeHTML(in *input) error {
	if in.console.watched {
		return errors.New("standard output is a terminal: add > report.html")
	}
	given := in.Paths
	if err := in.rereadable(); err != nil {
		return err
	}
	var files []html.File
	for i, path := range in.Paths {
		name := filepath.Base(given[i])
		if path != given[i] {
			name = "piped capture"
		}
		files = append(files, html.File{Path: path, Name: name})
	}
	if err := in.prepare(a.filter); err != nil {
		return err
	}
	var page html.Builder
	analyzer, err := in.Analyze(flows.Options{OnFlow: func(f *flow.Flow) {
		if a.filter.Flow(f) {
			page.Consider(f)
		} else {
			page.Skip(f)
		}
	}})
	if err != nil {
		return err
	}
	findings, hidden := a.sift(analyzer)
	page.SetAnalysis(html.Analysis{
		Files: files, Overlap: len(in.Overlaps) > 0, Rules: in.Rules, Summary: analyzer.Summary(), Findings: findings, Fabric: analyzer.Fabric(),
		Clock: in.console.screen.Clock, Hidden: hidden.String(),
	})
	if err := in.Gather(&page); err != nil {
		return err
	}
	release, _, _ := strings.Cut(version(), " ") // the platform would make the bytes differ
	return a.failOn.check(findings, page.Write(in.console.out, release))
}
