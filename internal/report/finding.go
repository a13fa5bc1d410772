package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// Tally counts findings by severity: "1 error, 0 warnings, 2 notes".
func Tally(findings []flow.Finding) string {
	counts := make(map[flow.Severity]int)
	for _, f := range findings {
		counts[f.Severity]++
	}
	return TallyOf(counts)
}

// TallyOf is Tally for findings that are counted already.
func TallyOf(counts map[flow.Severity]int) string {
	words := text.Count(counts[flow.Error], "error") + ", " + text.Count(counts[flow.Warning], "warning")
	if counts[flow.Note] > 0 {
		words += ", " + text.Count(counts[flow.Note], "note")
	}
	return words
}

// CitedFrames returns a finding's frames and evidence, in order.
func CitedFrames(f *flow.Finding) []pcaps.FrameNumber {
	frames := slices.Concat(f.Frames, f.Evidence)
	slices.Sort(frames)
	return slices.Compact(frames)
}

// WiresharkFilter returns the display filter for the frames that a finding cites, or "" if it cites none.
func WiresharkFilter(f *flow.Finding) string {
	frames := CitedFrames(f)
	var runs []string
	for start, end := 0, 0; start < len(frames); start = end + 1 {
		for end = start; end+1 < len(frames) && frames[end+1] == frames[end]+1; {
			end++
		}
		run := fmt.Sprint(frames[start])
		if end > start {
			run += fmt.Sprint("..", frames[end])
		}
		runs = append(runs, run)
	}
	if runs == nil {
		return ""
	}
	return "frame.number in {" + strings.Join(runs, ", ") + "}"
}

// ShowTarget returns a finding's first flow or frame, or "" if it has neither.
func ShowTarget(f *flow.Finding) string {
	switch {
	case len(f.Flows) > 0:
		return f.Flows[0].String()
	case len(f.Frames) > 0:
		return fmt.Sprint(f.Frames[0])
	}
	return ""
}

var findingID = regexp.MustCompile(`^(.+)-[AB]?(\d+)(\.\d+)?$`)

// SplitFindingID returns the rule and the frame of an ID such as "lid-stale-1519". Any other text is its own rule.
func SplitFindingID(id string) (rule string, frame pcaps.FrameNumber) {
	parts := findingID.FindStringSubmatch(id)
	if parts == nil {
		return id, 0
	}
	n, _ := strconv.ParseUint(parts[2], 10, 64) // too many digits give a frame that no capture has
	return parts[1], pcaps.FrameNumber(n)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// Command returns a madcap command line for a shell. FILE stands for standard input, which the
// reader cannot name again, and for a list of pieces too long to repeat.
func Command(name string, files []string, args ...string) string {
	const mostFiles = 3
	words := []string{"madcap", name}
	if len(files) > mostFiles {
		words, files = append(words, "FILE..."), nil
	}
	for _, file := range files {
		switch {
		case file == "-" || file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/"):
			file = "FILE"
		case strings.HasPrefix(file, "-"):
			file = "./" + file
		}
		words = append(words, file)
	}
	words = append(words, args...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(text.Printable(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
