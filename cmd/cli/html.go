package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/madcap/madcap/internal/report/html"
)

const formatHTML format = "html"

// writeHTML writes the report page. It is made to be sent away, so it names files without their folders.
func (in *input) writeHTML(names nodeNames, failOn threshold) error {
	if in.console.watched {
		return errors.New("standard output is a terminal: add > report.html")
	}
	given := in.paths
	if _, err := in.rereadable(names); err != nil {
		return err
	}
	capture := html.Capture{Read: in.read, Names: names}
	for i, path := range in.paths {
		name := filepath.Base(given[i])
		if path != given[i] {
			name = "piped capture"
		}
		capture.Files = append(capture.Files, html.File{Path: path, Name: name})
	}
	release, _, _ := strings.Cut(version(), " ") // the platform would make the bytes differ
	findings, err := html.Write(in.console.out, capture, release)
	return cmp.Or(err, failOn.check(findings))
}
