package cli

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// typeset returns a man page as plain text, and fails on any warning.
func typeset(t *testing.T, source, width string) string {
	t.Helper()
	var warnings strings.Builder
	groff := exec.Command(testenv.Program(t, "groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL="+width)
	groff.Stdin, groff.Stderr = strings.NewReader(source), &warnings
	page, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	return string(page)
}

func TestManPageSaysWhatTheHelpSays(t *testing.T) {
	source := madcap(t, "man")
	typeset(t, source, "78n")
	page := typeset(t, source, "2000n")
	want := append(withBuiltIn().names(), about, aboutFiles, aboutOutput, aboutExit)
	for _, cmd := range commands(withBuiltIn()) {
		want = append(append(want, strings.TrimSpace(cmd.synopsis())), strings.Split(cmd.description, "\n\n")...)
		for _, f := range cmd.flagHelp() {
			want = append(want, f.Name, f.Value)
		}
		for _, e := range cmd.examples {
			want = append(want, e.line)
		}
	}
	for _, words := range want {
		if !strings.Contains(page, words) {
			t.Errorf("the man page lacks %q", words)
		}
	}
}

func TestRoffKeepsTextAsItIs(t *testing.T) {
	const tricky = ".so 'a' \"b\" `c` \\fB ~/^ --flag 5 µs"
	var source strings.Builder
	r := roff{&source}
	r.macro("TH", "T", "1")
	r.item(tricky, tricky)
	if page := typeset(t, source.String(), "200n"); strings.Count(page, tricky) != 2 {
		t.Errorf("%s came out as\n%s", tricky, page)
	}
}
