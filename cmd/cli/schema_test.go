package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// loadSchemas compiles docs/schema. The published schemas allow keys to be added; with strict a
// key that they do not describe is an error.
func loadSchemas(t *testing.T, strict bool) map[string]*jsonschema.Schema {
	paths, _ := filepath.Glob(filepath.Join(testenv.ModuleDir(), "docs", "schema", "*.schema.json"))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if strict {
			content = []byte(strings.ReplaceAll(string(content), `"type": "object",`, `"type": "object", "additionalProperties": false,`))
		}
		if err := compiler.AddResource(path, parseInstance(t, string(content))); err != nil {
			t.Fatal(err)
		}
	}
	schemas := make(map[string]*jsonschema.Schema)
	for _, path := range paths {
		schemas[strings.TrimSuffix(filepath.Base(path), ".schema.json")] = compiler.MustCompile(path)
	}
	return schemas
}

func parseInstance(t *testing.T, document string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		t.Fatalf("%v in %.300s", err, document)
	}
	return value
}

func TestOutputMatchesSchemas(t *testing.T) {
	documents, lines := loadSchemas(t, true), loadSchemas(t, false)["line"]
	check := func(t *testing.T, args ...string) {
		if err := documents[args[0]].Validate(parseInstance(t, madcap(t, append(args, "--format=json")...))); err != nil {
			t.Errorf("madcap %v: %.2000v", args, err)
		}
		if args[0] == "show" || args[0] == "explain" {
			return
		}
		perType := make(map[string]int)
		for line := range strings.Lines(madcap(t, append(args, "--format=ndjson")...)) {
			recordType := decodeJSON[struct{ Type string }](t, line).Type
			if perType[recordType]++; perType[recordType] > 20 {
				continue // the document above held the same records
			}
			if err := lines.Validate(parseInstance(t, line)); err != nil {
				t.Errorf("madcap %v: %.2000v", args, err)
			}
		}
	}
	check(t, "explain")
	check(t, "route", testenv.Sample(t, "ib-bad-routes.pcap.gz"), "1", "host08")
	check(t, "route", testenv.Sample(t, "ib-morning.pcap.gz"), "6", "12")
	check(t, "diff", testenv.Sample(t, "ib-morning.pcap.gz"), testenv.Sample(t, "ib-evening.pcap.gz"))
	check(t, "packets", "-v", "--all", testenv.Sample(t, "cm-rping-snap128.pcap"))
	check(t, "packets", "-v", testenv.Sample(t, "ib-healthy-client.pcap.gz"))
	check(t, "packets", "-x", testenv.Sample(t, "cm-sidr.pcap"))
	check(t, "packets", "--all", "-e", strings.Join(columnNames(), ","), testenv.Sample(t, "ib-healthy-client.pcap.gz"))
	eachSample(t, func(t *testing.T, file string) {
		for _, command := range []string{"analyze", "flows", "fabric", "packets"} {
			check(t, command, file)
		}
		for _, target := range showTargets(t, file) {
			check(t, "show", file, target)
		}
		if other, ok := otherEnd(file); ok {
			check(t, "compare", file, other)
		}
	})
}

func checkLines(t *testing.T, ndjson string) {
	t.Helper()
	schema := loadSchemas(t, false)["line"]
	for line := range strings.Lines(ndjson) {
		if err := schema.Validate(parseInstance(t, line)); err != nil {
			t.Errorf("%.2000v", err)
		}
	}
}

func TestLiveOutputMatchesItsSchema(t *testing.T) {
	for _, name := range []string{"cm-reject-then-accept.pcap", "cm-slow-accept.pcap", "ib-stale-sa-answer.pcap.gz"} {
		p, pipe, _ := followPipe(t, "--format=ndjson")
		pipeSample(t, pipe, name)
		must(t, pipe.(io.Closer).Close())
		p.end(t, nil, exitRan)
		if checkLines(t, p.stdout.String()); !strings.Contains(p.stdout.String(), `"type":"summary"`) {
			t.Errorf("%s: no summary", name)
		}
	}
}

func TestSchemasRefuseWrongOutput(t *testing.T) {
	schema := loadSchemas(t, true)["flows"]
	good := madcap(t, "flows", "--format=json", testenv.Sample(t, "cm-no-listener.pcap"))
	for from, to := range map[string]string{
		`"outcome":"rejected"`: `"outcome":"complete"`,
		`"reject_reason":8,`:   ``,
		`"kind":"cm"`:          `"kind":"cm","surprise":1`,
		`"rules":[`:            `"rules":[null,`,
	} {
		if schema.Validate(parseInstance(t, strings.Replace(good, from, to, 1))) == nil {
			t.Errorf("the schema accepts %q in place of %q", to, from)
		}
	}
}

func TestFlowFormatsAgree(t *testing.T) {
	eachSample(t, func(t *testing.T, file string) {
		flows := parseInstance(t, madcap(t, "flows", "--format=json", file)).(map[string]any)["flows"].([]any)
		rows, err := csv.NewReader(strings.NewReader(madcap(t, "flows", "--format=csv", file))).ReadAll()
		lines := strings.Count(madcap(t, "flows", "--format=ndjson", file), "\n")
		if err != nil || len(rows) != 1+len(flows) || lines != len(flows) {
			t.Fatalf("%d flows in JSON, %d lines of NDJSON, %d rows of CSV (%v)", len(flows), lines, len(rows), err)
		}
		for i, f := range flows {
			for key, value := range f.(map[string]any) {
				want := fmt.Sprint(value)
				switch value.(type) {
				case nil:
					want = ""
				case []any:
					want = strings.Trim(want, "[]")
				}
				if got := rows[1+i][slices.Index(rows[0], key)]; got != want {
					t.Fatalf("%s of row %d is %q in CSV and %q in JSON", key, i, got, want)
				}
			}
		}
	})
}
