package terminal

import (
	"slices"
	"strings"
	"testing"
)

func TestALongListingIsLaidOutLikeAShortOne(t *testing.T) {
	short := table{columns: columns("NAME", ">COUNT", "WORDS")}
	short.add("节点", "1", "several words that must be wrapped, at LID 7 and fe80::2:c903:0:21")
	short.add("b", "12345", "two\nlines")
	short.add("", "3"+keepTogether+"ms")
	long := table{columns: short.columns, stream: slices.Values(slices.Repeat(short.rows, screenful))}
	for _, room := range []int{20, 40, 120} {
		draw := func(t table) string {
			var out strings.Builder
			(&Screen{Out: &out, Width: room}).table(t)
			return out.String()
		}
		got, want := draw(long), draw(short)
		headings, rows, _ := strings.Cut(want, "节点")
		if got != headings+strings.Repeat("节点"+rows, screenful) {
			t.Errorf("in %d columns: got\n%.500s\nwant\n%s", room, got, want)
		}
	}
}

func TestNumbersStayWithTheirWords(t *testing.T) {
	const want = "LID~7 waited 3~ms, 2~s and 5 sends; QPN~0x12, export 4, port~5~us"
	if got := strings.ReplaceAll(joinNumbers(strings.ReplaceAll(want, "~", " ")), keepTogether, "~"); got != want {
		t.Errorf("got %q", got)
	}
}
