package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestTheReadmeShowsWhatItsCommandsPrint(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(testenv.ModuleDir(), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```console\n\\$ ([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(readme), -1)
	if len(examples) == 0 {
		t.Fatal("the README has no example")
	}
	for _, example := range examples {
		words := strings.Fields(example[1])
		command := exec.Command(words[0], words[1:]...)
		command.Dir = testenv.ModuleDir()
		got, err := command.Output()
		if err != nil {
			t.Errorf("%s: %v", example[1], err)
		}
		if diff := cmp.Diff(example[2], string(got)); diff != "" {
			t.Errorf("%s:\n%s", example[1], diff)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"*.md", "docs/*.md", "pcaps/*/README.md"} {
		found, _ := filepath.Glob(filepath.Join(testenv.ModuleDir(), pattern))
		pages = append(pages, found...)
	}
	link := regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(content), -1) {
			if !exists(filepath.Join(filepath.Dir(page), match[1])) {
				t.Errorf("%s links to %s", page, match[1])
			}
		}
	}
}
