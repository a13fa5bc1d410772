package cli

import (
	"strings"
	"testing"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
)

func TestBodiesThatWereNotReadAreListed(t *testing.T) {
	const portSamplesControl = 0x10
	s := scenario.New()
	a, b := s.Port(1, 0x11), s.Port(2, 0x21)
	a.Ask(b, decode.ClassPerf, decode.MethodGet, decode.AttrPortCounters).Do(&decode.PortCounters{XmitData: 1})
	if report := madcap(t, s.File(t)); !strings.Contains(report, "every frame was decoded") {
		t.Errorf("with counters alone:\n%s", report)
	}
	a.Ask(b, decode.ClassPerf, decode.MethodGet, portSamplesControl).Do(gopacket.Payload{1})
	if report := madcap(t, s.File(t)); !strings.Contains(report, "the body of 1 MAD (PerfMgt PortSamplesControl)") {
		t.Errorf("with an attribute that has no layer:\n%s", report)
	}
}
