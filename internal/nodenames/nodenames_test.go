package nodenames

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/madcap/madcap/decode"
)

const clean = `# rack 1
0x0002c90300100011 "leaf #1 (rack 1)"
0x0002c90300400071 "nœud07"
`

func TestFormsOfOneMap(t *testing.T) {
	want := map[decode.GUID]string{0x0002c90300100011: "leaf #1 (rack 1)", 0x0002c90300400071: "nœud07"}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"long with CR":     strings.Repeat("# a comment\r", maxLine) + clean,
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"joined":           "\ufeff" + clean + "\ufeff" + clean,
		"no final newline": strings.TrimSpace(clean),
		"tabs and blanks":  strings.NewReplacer(` "`, "\t\t\"", "\n", " \n\n  ").Replace(clean),
		"comments after":   strings.ReplaceAll(clean, "\"\n", "\" # \"spare\"\n"),
		"unquoted":         strings.Replace(clean, `"nœud07"`, "nœud07 # spare", 1),
		"curly quotes":     strings.NewReplacer(` "`, " “", "\"\n", "”\n").Replace(clean),
		"other GUID forms": strings.NewReplacer("0x0002c90300100011", "0002:c903:0010:0011", "0x0002c90300400071", "0X2C90300400071").Replace(clean),
		"first name wins":  clean + `0x0002c90300400071 "other"`,
	} {
		got, err := parse(strings.NewReader(content))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestBadMapsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		clean + `host07 "x"`:           `line 4: "host07" is not a GUID`,
		`"leaf" 0x11`:                  `line 1: "\"leaf\"" is not a GUID`,
		"\r\n0x11 # nothing":           "line 2: 0x0000000000000011 has no name",
		"0\x00x\x001\x00 \x00a\x00":    "UTF-16 with no BOM",
		strings.Repeat("x", 2*maxLine): "line 1 is longer than",
	} {
		if _, err := parse(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	if names, err := parse(strings.NewReader("0x11 \"a\x1b[2Jb\"")); err != nil || names[0x11] != `a\x1b[2Jb` {
		t.Errorf("got %q, %v", names, err)
	}
}

func parse(r io.Reader) (map[decode.GUID]string, error) {
	file, err := Read(r)
	if err != nil {
		return nil, err
	}
	return file.Names, nil
}
