package terminal

import (
	"slices"
	"strings"
	"testing"
)

func TestALongListingIsLaidOutLikeAShortOne(t *testing.T) {
	tab := table{columns: columns("NAME", ">COUNT", "WORDS")}
	tab.add("节点", "1", "several words that must be wrapped, at LID 7 and fe80::2:c903:0:21")
	tab.add("b", "12345", "two\nlines")
	tab.add("", "3"+keepTogether+"ms")
	trimmed := func(a, b string) bool { return strings.TrimRight(a, " ") == strings.TrimRight(b, " ") }
	for _, room := range []int{20, 40, 120} {
		shown := tab.fit(room)
		for i, want := range layOut(shown, tab.rows) {
			if got := tab.rows[i].lines(shown); !slices.EqualFunc(got, want, trimmed) {
				t.Errorf("in %d columns: got %q, want %q", room, got, want)
			}
		}
	}
}
