package terminal

import (
	"iter"
	"slices"
	"strings"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/ladder"
	"github.com/madcap/madcap/pcaps"
)

// The width between the two rails.
const (
	narrowestLane = 28
	widestLane    = 46
	// arrowWidth is what an arrow needs around its label.
	arrowWidth = len("<-  ->")
)

// Ladder draws a ladder diagram.
func (s *Screen) Ladder(l ladder.Ladder) { s.ladder(l, slices.Values(l.Rungs)) }

// ladder reads the rungs twice: to measure them, and to draw them.
func (s *Screen) ladder(l ladder.Ladder, rungs iter.Seq[ladder.Rung]) {
	leastNote := 14
	timeWidth, frames, lane := len(s.Clock.Heading("TIME")), "FRAMES", narrowestLane
	if l.TwoSided {
		frames = "A"
	}
	framesWidth, farWidth := len(frames), 0
	for r := range rungs {
		timeWidth = max(timeWidth, len(s.Clock.Cell(r.At)))
		framesWidth = max(framesWidth, len(frameCell(l, r.First, r.Last)))
		// An address is never broken, so the note must have room for it.
		for word := range strings.FieldsSeq(note(r)) {
			leastNote = max(leastNote, width(word))
		}
		lane = max(lane, width(r.Label)+arrowWidth+2)
		if l.TwoSided {
			farWidth = max(farWidth, len(gutter+frameCell(l, r.FirstInB, r.LastInB)))
		}
	}
	margin := timeWidth + framesWidth + 2*len(gutter)
	lane = max(narrowestLane, min(lane, widestLane, s.Width-margin-farWidth-leastNote-len("||"+gutter)))
	noteRoom := s.Width - margin - lane - farWidth - len("||"+gutter)
	line := func(time, frames, rails, far, note string) string {
		return padLeft(time, timeWidth) + gutter + pad(frames, framesWidth) + gutter + rails + pad(far, farWidth) + gutter + note
	}

	far := ""
	if l.TwoSided {
		far = gutter + "B"
	}
	ends := endNames(l.Left, l.Right, lane+2)
	for _, names := range ends[:len(ends)-1] {
		s.Line(s.paint(faint, line("", "", names, "", "")))
	}
	s.Line(s.paint(faint, strings.TrimRight(line(s.Clock.Heading("TIME"), frames, ends[len(ends)-1], far, ""), " ")))

	for r := range rungs {
		time, frames, far := "", "", ""
		if r.Kind != ladder.Silence {
			time, frames = s.Clock.Cell(r.At), frameCell(l, r.First, r.Last)
			if l.TwoSided {
				far = gutter + frameCell(l, r.FirstInB, r.LastInB)
			}
		}
		st := plain
		if r.Trouble {
			st = yellow
		}
		if r.Rules != nil || r.Lost {
			st = red
		}
		labels, notes := wrap(r.Label, lane-arrowWidth, lane-arrowWidth), wrap(s.withNames(note(r)), noteRoom, noteRoom)
		for i := range max(len(labels), len(notes)) {
			rails := arrow(r, labels[0], lane)
			if i > 0 {
				time, frames, far, rails = "", "", "", rail(r)+pad("   "+at(labels, i), lane)+rail(r)
			}
			s.Line(line(time, frames, s.paint(st, rails), far, s.paint(st, at(notes, i))))
		}
	}
}

func at(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}

func frameCell(l ladder.Ladder, first, last pcaps.FrameNumber) string {
	if first == 0 && l.TwoSided {
		return "--"
	}
	return report.FrameSpan(first, last)
}

func note(r ladder.Rung) string {
	if r.Rules == nil {
		return r.Note
	}
	return strings.TrimSpace(r.Note + " <--" + keepTogether + strings.Join(r.Rules, ", "))
}

// endNames puts each name over its rail, on lines of their own if they would meet.
func endNames(left, right string, room int) (lines []string) {
	if width(left+gutter+right) <= room {
		return []string{left + padLeft(right, room-width(left))}
	}
	lines = wrap(left, room, room)
	for _, line := range wrap(right, room, room) {
		lines = append(lines, padLeft(line, room))
	}
	return lines
}

func rail(r ladder.Rung) string {
	if r.Kind == ladder.Silence || r.Kind == ladder.Omitted {
		return ":"
	}
	return "|"
}

func arrow(r ladder.Rung, label string, lane int) string {
	if rail(r) == ":" {
		return ":" + pad(pad("", (lane-width(label))/2)+label, lane) + ":"
	}
	shaft := "-"
	if r.Kind == ladder.Run {
		shaft = "="
	}
	left, right := shaft, shaft
	if r.Direction != ladder.Rightward {
		left = "<"
	}
	if r.Direction != ladder.Leftward {
		right = ">"
	}
	if r.Lost {
		left, right = strings.Replace(left, "<", "X", 1), strings.Replace(right, ">", "X", 1)
	}
	spare := max(0, lane-width(label)-arrowWidth)
	before := 1 + min(1, spare)
	return "|" + left + strings.Repeat(shaft, before) + " " + label + " " + strings.Repeat(shaft, spare+2-before) + right + "|"
}
