package terminal

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// keepTogether is a space that no line is broken at. Screen.Line makes it an ordinary one.
const keepTogether = "\u00a0"

// joinNumbers keeps a number together with its unit, or with what it counts.
func joinNumbers(text string) string {
	var joined strings.Builder
	done := 0
	for i := 1; i+1 < len(text); i++ {
		if text[i] != ' ' {
			continue
		}
		if isDigit(text[i-1]) && isUnit(text[i+1:]) || isDigit(text[i+1]) && isNumbered(text[:i]) {
			joined.WriteString(text[done:i] + keepTogether)
			done = i + 1
		}
	}
	return joined.String() + text[done:]
}

// isUnit looks at the first word of a text, and isNumbered at the last.
func isUnit(text string) bool {
	word := strings.TrimSuffix(text, strings.TrimLeftFunc(text, inWord))
	return word == "s" || word == "ms" || word == "us"
}

func isNumbered(text string) bool {
	word := text[len(strings.TrimRightFunc(text, inWord)):]
	return slices.Contains([]string{"LID", "port", "QP", "QPN", "PSN", "reason", "status"}, word)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// quotedCommand finds what a reader will copy, which a line break would spoil.
var quotedCommand = regexp.MustCompile("`[^`]+`")

// wrap breaks text at spaces, and inside a word that is longer than a line, but never inside an address.
func wrap(text string, firstRoom, room int) []string {
	const leastRoom = 4
	var lines []string
	limit := max(leastRoom, firstRoom)
	if len(text) > limit {
		text = joinNumbers(text)
	}
	if len(text) > limit && strings.Contains(text, "`") {
		text = quotedCommand.ReplaceAllStringFunc(text, func(command string) string {
			if width(command) >= room-1 {
				return command
			}
			return strings.ReplaceAll(command, " ", keepTogether)
		})
	}
	for paragraph := range strings.SplitSeq(text, "\n") {
		for width(paragraph) > limit {
			end := fitting(paragraph, limit)
			if space := strings.LastIndexByte(paragraph[:min(end+1, len(paragraph))], ' '); space > 0 {
				end = space
			} else if end = outsideAddress(paragraph, end); end == len(paragraph) {
				break
			}
			lines = append(lines, strings.TrimRight(paragraph[:end], " "))
			paragraph, limit = strings.TrimLeft(paragraph[end:], " "), max(leastRoom, room)
		}
		lines, limit = append(lines, strings.TrimRight(paragraph, " ")), max(leastRoom, room)
	}
	return lines
}

// fitting returns how many bytes of a text fit into the columns.
func fitting(text string, columns int) int {
	for at := 0; at < len(text); {
		_, size := utf8.DecodeRuneInString(text[at:])
		if columns -= width(text[at : at+size]); columns < 0 {
			return at
		}
		at += size
	}
	return len(text)
}

// commandInSentence takes in the punctuation that would be left alone on a line.
var commandInSentence = regexp.MustCompile(quotedCommand.String() + "[.,]? ?")

// setOffCommands gives each quoted command that is too long for a line some lines of its own.
func setOffCommands(text string, room int) string {
	return strings.TrimSuffix(commandInSentence.ReplaceAllStringFunc(text, func(quoted string) string {
		if command := strings.Split(quoted, "`")[1]; width(command)+len("``.") >= room {
			return "\n" + continued(command, room) + "\n"
		}
		return quoted
	}), "\n")
}

// continued breaks a command so that a shell still reads it as one. Inside quotes, a bare newline does that.
func continued(command string, room int) string {
	const continuation = ` \`
	var lines []string
	line, inQuotes := "", false
	for word := range strings.FieldsSeq(command) {
		if line != "" && width(line+" "+word+continuation) > room {
			if !inQuotes {
				line += continuation
			}
			lines, line = append(lines, line), ""
		}
		line = strings.TrimLeft(line+" "+word, " ")
		inQuotes = inQuotes != (strings.Count(word, "'")%2 == 1)
	}
	return strings.Join(append(lines, line), "\n")
}
