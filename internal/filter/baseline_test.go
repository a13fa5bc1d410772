package filter

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/record"
)

func finding(severity flow.Severity, what string, who ...flow.Subject) flow.Finding {
	return flow.Finding{Rule: "rule", Severity: severity, Subjects: who, Key: flow.NewKey("rule", []string{what}, who)}
}

func TestWhatABaselineHas(t *testing.T) {
	a, b := flow.Subject{LID: 4, GUID: 0xa}, flow.Subject{LID: 5, GUID: 0xb}
	var report bytes.Buffer
	if err := record.WriteJSON(&report, record.NewAnalysis(flow.Summary{}, []flow.Finding{finding(flow.Warning, "x", a, b)})); err != nil {
		t.Fatal(err)
	}
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(report.Bytes())
	path := filepath.Join(t.TempDir(), "as PowerShell saves it.json")
	if err := os.WriteFile(path, saved, 0o666); err != nil {
		t.Fatal(err)
	}
	var baseline Baseline
	if err := baseline.Load(path); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		tonight flow.Finding
		want    bool
	}{
		"the same":              {finding(flow.Warning, "x", b, a), true},
		"no GUIDs captured":     {finding(flow.Warning, "x", flow.Subject{LID: 4}, flow.Subject{LID: 5}), true},
		"a new LID":             {finding(flow.Warning, "x", flow.Subject{LID: 9, GUID: 0xa}, b), true},
		"fewer ports":           {finding(flow.Note, "x", b), true},
		"one more port":         {finding(flow.Warning, "x", a, b, flow.Subject{LID: 6}), false},
		"another port at a LID": {finding(flow.Warning, "x", flow.Subject{LID: 4, GUID: 0xc}, b), false},
		"worse":                 {finding(flow.Error, "x", a, b), false},
		"another problem":       {finding(flow.Warning, "y", a, b), false},
	} {
		if got := baseline.Has(&c.tonight); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
