package cli

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/text"
)

var update = flag.Bool("update", false, "rewrite the generated pages in docs")

const regenerate = "go test ./cmd/cli -run TestManual -update"

func TestManualIsCurrent(t *testing.T) {
	for name, want := range map[string]string{"rules.md": rulesPage(), "commands.md": commandsPage()} {
		path := filepath.Join(testenv.ModuleDir(), "docs", name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(path)
		if diff := cmp.Diff(want, strings.ReplaceAll(string(got), "\r\n", "\n")); diff != "" {
			t.Errorf("docs/%s is out of date; run %s\n%s", name, regenerate, diff)
		}
	}
}

func rulesPage() string {
	var b strings.Builder
	fmt.Fprintf(&b, "<!-- Made from flows/rules by: %s -->\n\n# Rules\n\n", regenerate)
	b.WriteString("An error is a broken protocol or a failed operation. A warning is something that recovered, or is suspect. " +
		"A note is worth knowing. The table gives each rule's usual severity. `madcap explain RULE` prints the same text.\n\n")
	b.WriteString("| Rule | Severity | Summary |\n| --- | --- | --- |\n")
	for _, r := range rules.All() {
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %v | %s |\n", r.Name, r.Severity, tableCell(r.Summary))
	}
	for _, r := range rules.All() {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n**What to do:** %s\n", r.Name, r.Explanation, r.Advice)
		if len(r.Replaces) > 0 {
			var links []string
			for _, name := range r.Replaces {
				links = append(links, fmt.Sprintf("[`%s`](#%[1]s)", name))
			}
			fmt.Fprintf(&b, "\nFor the same event it replaces %s.\n", text.List(links))
		}
	}
	return b.String()
}

func commandsPage() string {
	var b strings.Builder
	fmt.Fprintf(&b, "<!-- Made from cmd/cli by: %s -->\n\n# Commands\n\n| Command | Does |\n| --- | --- |\n", regenerate)
	for _, cmd := range commands(withBuiltIn()) {
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s |\n", cmd.name, cmd.summary)
	}
	fmt.Fprintf(&b, "\n%s\n\n%s\n\n%s\n\n[JSON, NDJSON and CSV](json.md) describes the formats for programs.\n", aboutFiles, aboutOutput, aboutExit)
	for _, cmd := range commands(withBuiltIn()) {
		fmt.Fprintf(&b, "\n## %s\n\n`%s`\n\n%s\n", cmd.name, cmd.synopsis(), cmd.description)
		for i, f := range cmd.flagHelp() {
			if i == 0 {
				b.WriteString("\n| Flag | Meaning |\n| --- | --- |\n")
			}
			fmt.Fprintf(&b, "| `%s` | %s |\n", f.Name, tableCell(f.Value))
		}
		b.WriteString("\n```sh\n")
		for _, e := range cmd.examples {
			fmt.Fprintf(&b, "# %s\n%s\n", e.does, e.line)
		}
		b.WriteString("```\n")
	}
	return b.String()
}

func tableCell(s string) string { return strings.ReplaceAll(s, "|", `\|`) }

func TestExamplesUseRealFlags(t *testing.T) {
	examples := slices.Clone(firstExamples)
	for _, cmd := range commands(withBuiltIn()) {
		examples = append(examples, cmd.examples...)
	}
	for _, e := range examples {
		_, line, _ := strings.Cut(e.line, "madcap ")
		cmd, args, err := pickCommand(withBuiltIn(), strings.Fields(line[:strings.IndexAny(line+"|", "|>")]))
		if err == nil {
			flags, _ := cmd.flags()
			err = flags.Parse(args)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", e.line, err)
		}
	}
}
