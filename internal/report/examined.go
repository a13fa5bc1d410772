// Package report holds the words that every form of report shares. Its subpackages build the
// models of a report (flowlist, fields, ladder, detail) and render them (terminal, record, dot).
// None of them makes a protocol decision.
package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
)

// Field is a named value in words.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Headline says what a capture is: "RoCEv2, 12 frames, 1.551 s".
func Headline(s flow.Summary, clock text.Clock) string {
	if s.Frames == 0 {
		return "The capture holds no frames"
	}
	transports := "No RDMA"
	if s.Tap.Used {
		transports = "Kernel tap"
	}
	if len(s.Transports) > 0 {
		transports = text.List(Strings(s.Transports))
	}
	return fmt.Sprintf("%s, %s, %s, from %s", transports, text.Count(s.Frames, "frame"),
		text.Duration(s.Duration), s.Start.In(cmp.Or(clock.Zone, time.UTC)).Format("2006-01-02 15:04:05 MST"))
}

// Examined says what was examined and what could not be.
func Examined(s flow.Summary) []Field {
	if s.Frames == 0 {
		return nil
	}
	fields := []Field{{"Examined", examinedPackets(s)}}
	for _, kind := range flow.Kinds() {
		if outcomes := outcomeCounts(s, kind); outcomes != "" {
			fields = append(fields, Field{KindName(kind), outcomes})
		}
	}
	return append(fields, Field{"Not examined", notExamined(s)})
}

// KindName is the heading of the flows of a kind.
func KindName(kind flow.Kind) string {
	return map[flow.Kind]string{flow.CM: "Connections", flow.SIDR: "Lookups", flow.RMPP: "Transfers", flow.MAD: "Requests"}[kind]
}

func examinedPackets(s flow.Summary) string {
	words := text.Count(s.MADs, "MAD") + breakdown(s.Classes)
	if s.Data > 0 {
		words += " and the headers of " + text.Count(s.Data, "data packet")
	}
	if s.Tap.Used {
		words += " and " + text.Count(s.Tap.Events, "event") + " from the kernel tap"
	}
	if s.Points > 1 {
		words += fmt.Sprintf(", from %d capture points, each counted once", s.Points)
	}
	if s.ICRCBad > 0 {
		words += fmt.Sprintf("; %d of %d ICRCs wrong", s.ICRCBad, s.ICRCChecked)
	} else if s.ICRCChecked > 0 {
		words += "; " + text.Count(s.ICRCChecked, "ICRC") + " correct"
	}
	return words
}

func notExamined(s flow.Summary) string {
	var parts []string
	add := func(n uint64, format, noun string, kinds []flow.Count) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, text.Count(n, noun))+breakdown(kinds))
		}
	}
	if s.Tap.Used {
		parts = append(parts, "data packets, and MADs that the adapter's firmware answers or sends, which the kernel tap cannot see")
	}
	add(s.Tap.Unaddressed, "%s to an address that was set before the tap began", "MAD", nil)
	add(s.Undecoded, "%s that could not be decoded", "frame", s.UndecodedKinds)
	add(s.Other, "%s without RDMA", "frame", s.OtherKinds)
	var unread uint64
	for _, count := range s.UnreadBodies {
		unread += count.Frames
	}
	add(unread, "the body of %s", "MAD", s.UnreadBodies)
	add(s.Truncated, "the end of %s, cut by the snap length", "MAD", nil)
	add(s.Copies, "%s that the capture shows again", "packet", nil)
	add(s.Dropped, "%s that the capture tool dropped", "packet", nil)
	if parts == nil {
		return "nothing: every frame was decoded"
	}
	return strings.Join(parts, "; ")
}

func breakdown(counts []flow.Count) string {
	const most = 6
	if len(counts) == 0 {
		return ""
	}
	if len(counts) == 1 {
		return " (" + counts[0].Name + ")"
	}
	var parts []string
	var rest uint64
	for i, count := range counts {
		if i < most {
			parts = append(parts, fmt.Sprintf("%d %s", count.Frames, count.Name))
		} else {
			rest += count.Frames
		}
	}
	if rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more", rest))
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func outcomeCounts(s flow.Summary, kind flow.Kind) string {
	var parts []string
	for _, count := range s.Flows {
		if count.Kind != kind || count.Flows == 0 {
			continue
		}
		words := string(count.Outcome)
		switch count.Outcome {
		case flow.ErrorStatus:
			words = "answered with an error status"
		case flow.Pending:
			words = "pending (the capture cannot tell)"
		}
		parts = append(parts, fmt.Sprintf("%d %s", count.Flows, words))
	}
	return strings.Join(parts, ", ")
}

// Strings formats each item.
func Strings[T any](items []T) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = fmt.Sprint(item)
	}
	return out
}
