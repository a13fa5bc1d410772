package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/text"
)

func suggest(problem, meant string) error {
	return errors.New(problem + ". Did you mean " + meant + "?")
}

// nearest returns the word that was probably meant, or "".
func nearest(typed string, words []string) string {
	typed = strings.ToLower(typed)
	best, least := "", min(1+len(typed)/5, 3)+1
	for _, word := range words {
		distance := editDistance(typed, word)
		if len(typed) >= 3 && strings.HasPrefix(word, typed) {
			distance = min(distance, 1)
		}
		if distance < least {
			best, least = word, distance
		}
	}
	return best
}

// editDistance counts the insertions, deletions, replacements and swaps that turn a into b.
func editDistance(a, b string) int {
	var older, previous []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(older[j-2], previous[j], row[j-1])
			default:
				row[j] = 1 + min(previous[j-1], previous[j], row[j-1])
			}
		}
		older, previous = previous, row
	}
	return previous[len(b)]
}

func explainFlagError(cmd *command, flags *pflag.FlagSet, args []string, err error) error {
	for _, arg := range args {
		// pflag takes -verbose for -v and -e rbose.
		if name, ok := strings.CutPrefix(arg, "-"); ok && flags.Lookup(name) != nil {
			return suggest(fmt.Sprintf("%s has no flag %s", cmd.name, arg), "-"+arg)
		}
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf("%w; see madcap help %s", err, cmd.name)
	}
	name, typed := unknown.GetSpecifiedName(), "--"+unknown.GetSpecifiedName()
	if group := unknown.GetSpecifiedShortnames(); group != "" {
		// pflag has taken the letters that it knew off a word such as -verbose.
		typed = "-" + group
		if i := slices.IndexFunc(args, func(a string) bool { return strings.HasPrefix(a, "-") && strings.HasSuffix(a, group) }); i >= 0 {
			typed = args[i]
		}
		name, _, _ = strings.Cut(typed[1:], "=")
	}
	problem := fmt.Sprintf("%s has no flag %s", cmd.name, typed)
	if typed == "-r" {
		return fmt.Errorf("%s: name the capture file without one", problem)
	}
	var own, others []string
	flags.VisitAll(func(f *pflag.Flag) { own = append(own, f.Name) })
	for _, other := range commands(nil) {
		if theirs, _ := other.flags(); other != cmd && theirs.Lookup(name) != nil {
			others = append(others, other.name)
		}
	}
	switch near := nearest(name, own); {
	case near != "" && (near == name || others == nil):
		return suggest(problem, "--"+near)
	case others != nil:
		return fmt.Errorf("%s; it belongs to %s", problem, text.List(others))
	}
	return fmt.Errorf("%s; see madcap help %s", problem, cmd.name)
}
