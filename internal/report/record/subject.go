package record

import (
	"io"
	"net/netip"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
)

// Subject is a port or an address that a finding is about.
type Subject struct {
	Address string     `json:"address"`
	Name    string     `json:"name,omitzero"`
	GUID    string     `json:"guid,omitzero"`
	LID     decode.LID `json:"lid,omitzero"`
	IP      netip.Addr `json:"ip,omitzero"`
}

// NewSubject makes the record of a subject.
func NewSubject(s *flow.Subject) Subject {
	subject := Subject{Address: s.Address(), Name: s.Name, LID: s.LID, IP: s.IP}
	if s.GUID != 0 {
		subject.GUID = s.GUID.String()
	}
	return subject
}

// Hidden accounts for the findings that were taken out of a report.
type Hidden struct {
	Ignored   int `json:"ignored"`
	Baseline  int `json:"baseline"`
	Narrowed  int `json:"narrowed"`
	Forgotten int `json:"forgotten,omitzero"`
	// Known lets the report be the next baseline.
	Known []known `json:"known"`
}

type known struct {
	Key      flow.Key      `json:"key"`
	Severity flow.Severity `json:"severity"`
	Subjects []Subject     `json:"subjects"`
}

// NewHidden returns nil if no finding was taken out.
func NewHidden(h report.Hidden) *Hidden {
	if h.String() == "" {
		return nil
	}
	return &Hidden{h.Ignored, len(h.Known), h.Narrowed, h.Forgotten, convert(h.Known, func(f *flow.Finding) known {
		return known{f.Key, f.Severity, convert(f.Subjects, NewSubject)}
	})}
}

func (h *Hidden) writeLine(w io.Writer) error {
	if h == nil {
		return nil
	}
	return WriteLines(w, "hidden", h)
}
