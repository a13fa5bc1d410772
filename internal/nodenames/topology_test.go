package nodenames

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/changes"
	"github.com/madcap/madcap/internal/text"
)

// saved returns what ibnetdiscover printed, with an option, for a simulated subnet of three levels.
func saved(t testing.TB, option string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/ibnetdiscover" + option + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func describe(f flow.Fabric) (lines []string) {
	for _, p := range f.Ports {
		lines = append(lines, fmt.Sprintf("%v %s %v %d %d", p.GUID, p.Name, p.Type, p.LID, slices.Sorted(slices.Values(p.Down))))
	}
	for _, l := range f.Links {
		ends := []string{fmt.Sprint(l.A), fmt.Sprint(l.B)}
		slices.Sort(ends)
		lines = append(lines, fmt.Sprint(ends, " ", l.Rate()))
	}
	slices.Sort(lines)
	return lines
}

func TestEveryFormOfIbnetdiscoverGivesOneSubnet(t *testing.T) {
	plain := saved(t, "")
	fabric, err := ReadFabric(strings.NewReader(plain))
	want := describe(fabric)
	if err != nil || len(fabric.Ports) != 22 || len(fabric.Links) != 36 || !slices.Contains(want, "0x0002c90303ce0040 leaf4 switch 16 [4]") {
		t.Fatalf("got %v: %q", err, want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	for name, content := range map[string]string{
		"--ports":             saved(t, "-p"),
		"--grouping":          saved(t, "-g"),
		"--full":              saved(t, "--full"),
		"PowerShell":          utf16,
		"pasted":              strings.ReplaceAll(strings.ReplaceAll(plain, "\t", "    "), "\n", "\n  "),
		"a terminal's log":    "[root@sm ~]# ibnetdiscover\nibwarn: [91] mad_rpc: _do_madrpc failed\n" + plain + "[root@sm ~]# ",
		"appended to another": strings.ReplaceAll(plain, "host", "old") + plain,
		"ports of a chassis":  strings.ReplaceAll(plain, "[5]", "[5][ext 17]"),
	} {
		file, err := Read(strings.NewReader(content))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, describe(file.Fabric)); diff != "" || file.Names[0x2c90303c000b1] != "host11" {
			t.Errorf("%s: host11 is %q\n%s", name, file.Names[0x2c90303c000b1], diff)
		}
	}
}

func TestAListGivesNamesAndNoSubnet(t *testing.T) {
	if file, err := Read(strings.NewReader(saved(t, "-l"))); err != nil || file.Names[0x2c90303c000b0] != "host11" {
		t.Errorf("got %v, %v", file, err)
	}
	if _, err := ReadFabric(strings.NewReader(saved(t, "-l"))); err == nil || !strings.Contains(err.Error(), "without --list") {
		t.Errorf("got %v", err)
	}
}

func TestACutLineIsNamed(t *testing.T) {
	plain := saved(t, "")
	if _, err := Read(strings.NewReader(plain[:strings.Index(plain, "[2]")+12])); err == nil || !strings.Contains(err.Error(), "line 12 is cut short") {
		t.Errorf("got %v", err)
	}
}

func TestACutFileShowsNoPortDown(t *testing.T) {
	start, _, _ := strings.Cut(saved(t, ""), "[2]")
	fabric, err := ReadFabric(strings.NewReader(start))
	if err != nil || slices.ContainsFunc(fabric.Ports, func(p flow.Port) bool { return len(p.Down) > 0 }) {
		t.Errorf("got %v: %q", err, describe(fabric))
	}
}

func TestAPortHasTheCableThatIsListedLast(t *testing.T) {
	fabric, err := ReadFabric(strings.NewReader(`
CA 32 1 0x00000000000000b1 4x HDR - SW 16 2 0x0000000000000040 ( 'old' - 'leaf' )
CA 33 1 0x00000000000000c1 4x HDR - SW 16 2 0x0000000000000040 ( 'new' - 'leaf' )`))
	if err != nil || len(fabric.Links) != 1 || fabric.Links[0].A.GUID != 0xc1 {
		t.Errorf("got %v: %q", err, describe(fabric))
	}
}

// FuzzRead holds any text to what the users of a File rely on.
func FuzzRead(f *testing.F) {
	for _, option := range []string{"", "-p", "-g", "-l", "--full"} {
		for lines := range slices.Chunk(strings.SplitAfter(saved(f, option), "\n"), 16) {
			f.Add(strings.Join(lines, ""))
		}
	}
	f.Add("# a map\r0x0002c90300100011 “host 1”\r\n0x21 leaf # comment\n")
	f.Add("\xff\xfe0\x00x\x001\x00 \x00a\x00")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := Read(strings.NewReader(content))
		if err != nil {
			if message := err.Error(); text.Printable(message) != message {
				t.Errorf("the error is not printable: %q", message)
			}
			return
		}
		for guid, name := range file.Names {
			if name == "" || text.Printable(name) != name {
				t.Errorf("%v is named %q", guid, name)
			}
		}
		ports, cabled := map[decode.GUID]bool{}, map[flow.LinkEnd]bool{}
		for _, p := range file.Fabric.Ports {
			ports[p.GUID] = true
		}
		for _, l := range file.Fabric.Links {
			if !ports[l.A.GUID] || !ports[l.B.GUID] || cabled[l.A] || cabled[l.B] {
				t.Errorf("%+v ends at no port, or at one that has a cable", l)
			}
			cabled[l.A], cabled[l.B] = true, true
		}
		if self := changes.Between(file.Fabric, file.Fabric); len(self.Changes) > 0 {
			t.Errorf("it differs from itself: %+v", self.Changes)
		}
	})
}
