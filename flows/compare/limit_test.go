package compare

import (
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/scenario"
)

func TestTooManyMADsAreRefused(t *testing.T) {
	defer func() { maxMADs = MaxMADs }()
	s := scenario.New()
	s.RoCE("192.0.2.1").Dial(s.RoCE("192.0.2.2"), 7471).Establish()
	for limit, refused := range map[int]bool{3: false, 2: true} {
		maxMADs = limit
		if _, err := Captures(s.Reader(), s.Reader()); (err != nil) != refused || refused && !strings.Contains(err.Error(), "capture A holds over 2 MADs") {
			t.Errorf("with a limit of %d: %v", limit, err)
		}
	}
}
