package compare

import (
	"strings"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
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
		if err := Stream(s.Reader(), s.Reader(), func(*Comparison) error { return nil }); err != nil {
			t.Errorf("Stream has a limit: %v", err)
		}
	}
}

func TestDataPastTheLimitIsNotJudged(t *testing.T) {
	defer func() { maxData = MaxData }()
	maxData = 4
	s := scenario.New()
	client := s.RoCE("192.0.2.1")
	q := client.Dial(s.RoCE("192.0.2.2"), 7471).Establish().Queue(client)
	missed := q.Request(decode.OpSendOnly)
	for range 9 {
		q.Resend()
		s.Wait(time.Second)
	}
	q.Request(decode.OpSendOnly)
	r, err := Captures(s.Reader(), s.Without(missed+9, missed+10).Reader())
	if err != nil || r.Data.Fates[Shared] != 4 || r.Data.Fates[Outside] != 7 || len(r.Data.Lost) > 0 {
		t.Errorf("got %+v, %v", r.Data, err)
	}
}
