package nodenames

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/madcap/madcap/flows/flow"
)

// saved returns what ibnetdiscover printed, with an option, for a simulated subnet of three levels.
func saved(t *testing.T, option string) string {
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
