package cli

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/madcap/madcap/internal/dev/testenv"
)

var (
	duckdbHost   = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `(\\S+)` \\|$")
	duckdbExport = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// duckdbQuery matches a block of SQL, and the table of results after it if there is one.
	duckdbQuery = regexp.MustCompile("(?s:```sql\n(.*?)```\n\n)((?:\\|.*\n)*)")
)

// TestDuckDBPage follows docs/duckdb.md, and compares the results with those that it shows.
func TestDuckDBPage(t *testing.T) {
	duckdb, shell := testenv.Program(t, "duckdb"), testenv.Program(t, "sh")
	path := filepath.Join(testenv.ModuleDir(), "docs", "duckdb.md")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(content), "\r\n", "\n")
	blocks := duckdbQuery.FindAllStringSubmatch(page, -1)
	if len(blocks) < 2 || len(blocks) != strings.Count(page, "```sql") {
		t.Fatalf("found only %d blocks of SQL", len(blocks))
	}
	load, queries := blocks[0][1], blocks[1:]

	// export runs the page's commands on some hosts, and returns what answers a query about them.
	export := func(hosts [][]string) func(query string) string {
		folder := t.TempDir()
		runIn := func(program string, args ...string) string {
			var stderr strings.Builder
			command := exec.Command(program, args...)
			command.Dir, command.Stderr = folder, &stderr
			out, err := command.Output()
			if err != nil {
				t.Fatalf("%s: %v\n%s", args[len(args)-1], err, &stderr)
			}
			return string(out)
		}
		for _, host := range hosts {
			runIn(shell, "-c", `mkdir -p captures && cp "$0" "captures/$1.pcap"`, testenv.Sample(t, host[2]), host[1])
		}
		runIn(shell, "-ec", duckdbExport.FindStringSubmatch(page)[1]) // TestMain puts madcap on PATH
		return func(query string) string { return runIn(duckdb, "-init", os.DevNull, "-csv", "-c", load+query) }
	}
	hosts := duckdbHost.FindAllStringSubmatch(page, -1)
	askAll, askOne := export(hosts), export(hosts[:1])
	for _, query := range queries {
		askOne(query[1]) // a host that lacks most keys is no error
		table := markdownTable(t, askAll(query[1]))
		if *update {
			page = strings.Replace(page, query[0], strings.TrimSuffix(query[0], query[2])+table, 1)
		} else if diff := cmp.Diff(query[2], table); diff != "" {
			t.Errorf("the page shows another result; run go test ./cmd/cli -run TestDuckDBPage -update\n%s%s", query[1], diff)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func markdownTable(t *testing.T, result string) (table string) {
	rows, err := csv.NewReader(strings.NewReader(result)).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("an example should give rows, not %q (%v)", result, err)
	}
	for i, row := range rows {
		if table += "| " + strings.Join(row, " | ") + " |\n"; i == 0 {
			table += strings.Repeat("| --- ", len(row)) + "|\n"
		}
	}
	return table
}
