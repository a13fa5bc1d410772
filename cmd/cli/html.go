package cli

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/report/html"
)

const formatHTML format = "html"

// writeHTML writes the report page. It is made to be sent away, so it names files without their folders.
func (in *input) writeHTML(failOn threshold) error {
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
	var page html.Builder
	analyzer, err := in.Analyze(flows.Options{OnFlow: page.Consider})
	if err != nil {
		return err
	}
	findings := analyzer.Findings()
	page.SetAnalysis(html.Analysis{
		Files: files, Overlap: len(in.Overlaps) > 0, Rules: in.Rules, Summary: analyzer.Summary(), Findings: findings, Fabric: analyzer.Fabric(),
	})
	if err := in.Gather(&page); err != nil {
		return err
	}
	release, _, _ := strings.Cut(version(), " ") // the platform would make the bytes differ
	return failOn.check(findings, page.Write(in.console.out, release))
}
