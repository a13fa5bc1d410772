package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/pcaps"
)

// resealed rewrites up to limit frames with correct CRCs, without which the Analyzer would not
// believe a damaged MAD.
func resealed(capture []byte, limit int) []byte {
	r, err := pcaps.NewReader(bytes.NewReader(capture))
	if err != nil {
		return capture
	}
	defer r.Close()
	var out bytes.Buffer
	var f pcaps.Frame
	var p decode.Packet
	w := pcaps.NewWriter(&out)
	for n := 0; n < limit && r.Next(&f) == nil; n++ {
		f.Data = bytes.Clone(f.Data)
		p.Decode(&f)
		p.Seal()
		if w.Write(&f) != nil {
			break
		}
	}
	if w.Flush() != nil {
		return capture
	}
	return out.Bytes()
}

// FuzzCommands gives a damaged capture to one command, which must exit with 0 or 2 and print text.
func FuzzCommands(f *testing.F) {
	const seedFrames = 24
	commands := [][]string{
		{"analyze"}, {"analyze", "--format=json"}, {"analyze", "--format=html"}, {"flows"}, {"flows", "--format=json"}, {"flows", "--format=csv"},
		{"fabric"}, {"fabric", "--format=json"}, {"fabric", "--format=dot"}, {"packets", "-v"}, {"packets", "--all", "--format=json"},
		{"show", "", "1"}, {"show", "--format=json", "", "3"}, {"extract", "", "2", "-w", "OUT"}, {"extract", "", "1", "--payload", "OUT"},
	}
	for i, path := range testenv.Samples(f) {
		capture, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(resealed(capture, seedFrames), uint8(i), i%4 != 0)
	}
	f.Fuzz(func(t *testing.T, capture []byte, command uint8, reseal bool) {
		if reseal {
			capture = resealed(capture, 100*seedFrames)
		}
		file := filepath.Join(t.TempDir(), "in")
		if err := os.WriteFile(file, capture, 0o666); err != nil {
			t.Fatal(err)
		}
		args := slices.Clone(commands[int(command)%len(commands)])
		if i := slices.Index(args, ""); i >= 0 {
			args[i] = file
		} else {
			args = append(args, file)
		}
		if i := slices.Index(args, "OUT"); i >= 0 {
			args[i] = file + ".out"
		}
		var stdout, stderr strings.Builder
		status := run(args, &stdout, &stderr)
		output := stdout.String() + stderr.String()
		switch {
		case status != exitRan && (status != exitFailed || stderr.Len() == 0):
			t.Errorf("%v: exit status %d: %s", args, status, &stderr)
		case !utf8.ValidString(output) || strings.ContainsFunc(output, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }):
			t.Errorf("%v: the output is not text: %q", args, output)
		case status == exitRan && slices.Contains(args, "--format=json") && !json.Valid([]byte(stdout.String())):
			t.Errorf("%v: the output is not JSON: %s", args, &stdout)
		}
	})
}
