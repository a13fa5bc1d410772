package filter

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/record"
)

// Baseline is the findings of earlier reports.
type Baseline struct {
	// Keyless lists the files whose findings have no keys, and so are known only by their titles.
	Keyless []string

	// byProblem is indexed by [flow.Key.Problem].
	byProblem map[string][]*stored
	byTitle   map[[2]string]flow.Severity
}

// stored is what a baseline needs of a finding.
type stored struct {
	ID          flow.FindingID
	Rule, Title string
	Key         flow.Key
	Severity    flow.Severity
	Subjects    []record.Subject
	Withdrawn   bool
}

// document is a JSON report, or a line of NDJSON.
type document struct {
	Schema   int
	Type     string
	Findings *[]*stored
	Hidden   struct{ Known []*stored }
	Known    []*stored
	stored
}

// Load adds the findings of a report in JSON or NDJSON. An error starts with the file's name.
func (b *Baseline) Load(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	findings, err := readFindings(file)
	if err != nil {
		return fmt.Errorf("%s: %w; a baseline is what madcap analyze --format json wrote", path, err)
	}
	if b.byProblem == nil {
		b.byProblem, b.byTitle = map[string][]*stored{}, map[[2]string]flow.Severity{}
	}
	for _, f := range slices.DeleteFunc(findings, func(f *stored) bool { return f == nil }) {
		if f.Key != "" {
			b.byProblem[f.Key.Problem()] = append(b.byProblem[f.Key.Problem()], f)
			continue
		}
		title := [2]string{f.Rule, f.Title}
		b.byTitle[title] = max(b.byTitle[title], f.Severity)
		if !slices.Contains(b.Keyless, path) {
			b.Keyless = append(b.Keyless, path)
		}
	}
	return nil
}

func readFindings(r io.Reader) (findings []*stored, err error) {
	// PowerShell saves output as UTF-16.
	decoder := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines, isReport := map[flow.FindingID]*stored{}, false
	for count := 0; ; count++ {
		var d document
		switch err := decoder.Decode(&d); {
		case errors.Is(err, io.EOF) && count == 0:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF) && !isReport:
			return nil, errors.New("it is no report of findings")
		case errors.Is(err, io.EOF):
			return slices.AppendSeq(findings, maps.Values(lines)), nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("it is cut short")
		case err != nil:
			if failed, ok := errors.AsType[*os.PathError](err); ok {
				return nil, failed.Err
			}
			return nil, fmt.Errorf("it is not madcap's JSON (%w)", err)
		case d.Schema > record.Schema:
			return nil, fmt.Errorf("it has schema %d, and this madcap reads %d", d.Schema, record.Schema)
		}
		isReport = isReport || d.Findings != nil || d.Type == "finding" || d.Type == "capture" || d.Type == "comparison"
		findings = slices.Concat(findings, d.Hidden.Known, d.Known)
		switch {
		case d.Findings != nil:
			findings = append(findings, *d.Findings...)
		case d.Type == "finding" && d.Withdrawn:
			delete(lines, d.ID)
		case d.Type == "finding":
			lines[d.ID] = &d.stored
		}
	}
}

// Has reports whether a report had the same problem, and at least as badly. That is a finding with the same key,
// unless a LID in it has gone to another port since. It is also one about the same ports, by GUID or address, or about more ports.
func (b *Baseline) Has(f *flow.Finding) bool {
	return b.byTitle[[2]string{f.Rule, f.Title}] >= f.Severity || slices.ContainsFunc(b.byProblem[f.Key.Problem()], func(old *stored) bool {
		return old.Severity >= f.Severity && old.covers(f)
	})
}

func (old *stored) covers(f *flow.Finding) bool {
	guids, addresses := map[string]bool{}, map[string]string{}
	for _, s := range old.Subjects {
		guids[s.GUID], addresses[s.Address] = true, s.GUID
	}
	allKnown := len(f.Subjects) > 0
	for _, subject := range f.Subjects {
		s := record.NewSubject(&subject)
		holder, met := addresses[s.Address]
		switch {
		case s.GUID != "" && guids[s.GUID]:
		case s.GUID != "" && holder != "":
			return false
		case !met:
			allKnown = false
		}
	}
	return allKnown || old.Key == f.Key
}
