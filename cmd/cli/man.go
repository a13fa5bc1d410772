package cli

import (
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"
)

// manCommand is a function for the same reason as completionCommand.
func manCommand() *command {
	return &command{
		name:        "man",
		summary:     "Print the man page",
		description: "Prints the source of madcap(1), which covers every command and lists the rules. The .deb and .rpm install it.",
		examples:    []example{{"Read it without installing it", "madcap man | man -l -"}},
		setup: func(*pflag.FlagSet) action {
			return func(c *console, operands []string) error {
				if len(operands) > 0 {
					return fmt.Errorf("man takes no operand; for one command, try madcap help %s", operands[0])
				}
				writeManPage(roff{c.out}, c.rules)
				return nil
			}
		},
	}
}

func writeManPage(r roff, rules ruleList) {
	r.macro("TH", "MADCAP", "1", commitDate(), "madcap", "User Commands")
	// Flags and rule names must not be hyphenated, and lines that hold them justify badly.
	fmt.Fprint(r.out, ".nr HY 0\n.nh\n.ds AD l\n.ad l\n")
	r.macro("SH", "NAME")
	r.text("madcap - diagnose InfiniBand and RoCE management traffic")
	r.macro("SH", "SYNOPSIS")
	r.macro("nf")
	r.text("madcap FILE...")
	for _, cmd := range commands(rules) {
		r.text(cmd.synopsis())
	}
	r.text("madcap help [COMMAND]\nmadcap --version")
	r.macro("fi")
	r.macro("SH", "DESCRIPTION")
	r.text(about + "\n\n" + aboutFiles + "\n\n" + aboutOutput)
	r.examples(firstExamples)

	r.macro("SH", "COMMANDS")
	for _, cmd := range commands(rules) {
		r.macro("SS", cmd.synopsis())
		r.text(cmd.description)
		for _, f := range cmd.flagHelp() {
			r.item(f.Name, f.Value)
		}
		r.examples(cmd.examples)
	}

	r.macro("SH", "RULES")
	r.text("Each rule is listed with its usual severity. madcap explain RULE says what it means and what to do.")
	for _, rule := range rules {
		r.item(rule.Name, fmt.Sprintf("(%v) %s", rule.Severity, rule.Summary))
	}
	r.macro("SH", "EXIT STATUS")
	r.text(aboutExit)
	r.macro("SH", "SEE ALSO")
	r.text("tcpdump(8), tshark(1), rdma(8), opensm(8)")
}

// commitDate returns the day of the commit that was built, if the build recorded it.
func commitDate() (day string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.time" {
				day, _, _ = strings.Cut(setting.Value, "T")
			}
		}
	}
	return day
}

// roff writes the language of man(7).
type roff struct{ out io.Writer }

// roffEscaped keeps the characters that roff would obey, or turn into ones that no shell takes.
func roffEscaped(s string) string {
	return strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, `"`, `\(dq`, "`", `\(ga`, `~`, `\(ti`, `^`, `\(ha`, "µ", `\(mc`).Replace(strings.TrimSpace(s))
}

func (r roff) macro(name string, args ...string) {
	fmt.Fprint(r.out, ".", name)
	for _, arg := range args {
		if name != "TH" { // whose date mandoc reads only unescaped
			arg = roffEscaped(arg)
		}
		fmt.Fprintf(r.out, ` "%s"`, arg)
	}
	fmt.Fprintln(r.out)
}

// text writes lines, of which an empty one starts a paragraph.
func (r roff) text(s string) {
	for line := range strings.Lines(s) {
		if line = roffEscaped(line); line == "" {
			r.macro("PP")
		} else {
			fmt.Fprintln(r.out, `\&`+line)
		}
	}
}

func (r roff) item(name, meaning string) {
	r.macro("TP")
	r.macro("B", name)
	r.text(meaning)
}

func (r roff) examples(examples []example) {
	for _, e := range examples {
		r.macro("PP")
		r.macro("EX")
		r.text("# " + e.does + "\n" + e.line)
		r.macro("EE")
	}
}
