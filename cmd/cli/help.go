package cli

import (
	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/terminal"
)

const (
	about = "madcap reads a capture of InfiniBand or RoCE traffic and says what went wrong in its management traffic, with the frames that prove it."

	aboutFiles = "A FILE is pcap or pcapng, plain, gzip or zstd; - is standard input. Several files are consecutive pieces of one capture, " +
		"read in the order of the numbers in their names, or else of time. Frames count from 1, as in Wireshark."

	aboutOutput = "Results go to standard output, and all else to standard error. Text fits 80 columns, or a wider terminal. " +
		"It has colour only on a terminal, and not if NO_COLOR is set."

	aboutExit = "The exit status is 0 if the command ran, 1 if --fail-on was met, and 2 if it could not run. " +
		"With --fail-on, a closed output pipe gives 1 if it was met, and otherwise 141."
)

var firstExamples = []example{
	{"What went wrong?", "madcap capture.pcap"},
	{"Show the flow that holds frame 12", "madcap show capture.pcap 12"},
	{"Who had LID 14, and when?", "madcap fabric --lid 14 sweep.pcap"},
}

func help(c *console, topics []string) error {
	if len(topics) == 0 {
		writeOverview(c.screen)
		return nil
	}
	name, err := choose(commandNames())(topics[0])
	if err == nil {
		writeHelp(c.screen, findCommand(c.rules, name))
	}
	return err
}

func writeOverview(s *terminal.Screen) {
	s.Paragraph("", about)
	helpSection(s, "Usage")
	s.Line("  madcap FILE...")
	s.Line("  madcap COMMAND [flags] ...")
	s.Line("  madcap help COMMAND")
	s.Line("  madcap --version")
	helpSection(s, "Commands")
	var list []report.Field
	for _, cmd := range commands(nil) {
		list = append(list, report.Field{Name: cmd.name, Value: cmd.summary})
	}
	s.Fields("  ", list)
	writeExamples(s, firstExamples)
	s.Line("")
	s.Paragraph("", aboutFiles+"\n\n"+aboutOutput+" "+aboutExit)
}

func writeHelp(s *terminal.Screen, cmd *command) {
	s.Heading("Usage: " + cmd.synopsis())
	s.Line("")
	s.Paragraph("", cmd.description)
	if flags := cmd.flagHelp(); flags != nil {
		helpSection(s, "Flags")
		s.Fields("  ", flags)
	}
	writeExamples(s, cmd.examples)
}

func helpSection(s *terminal.Screen, heading string) {
	s.Line("")
	s.Heading(heading + ":")
}

func writeExamples(s *terminal.Screen, examples []example) {
	helpSection(s, "Examples")
	for _, e := range examples {
		s.Line("  # " + e.does)
		s.Line("  " + e.line)
	}
}

func (cmd *command) synopsis() string { return "madcap " + cmd.name + " [flags] " + cmd.operands }

// flagHelp gives each flag as it is typed, with what it does.
func (cmd *command) flagHelp() (list []report.Field) {
	flags, _ := cmd.flags()
	flags.VisitAll(func(f *pflag.Flag) {
		operand, usage := pflag.UnquoteUsage(f)
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if operand != "" {
			name += " " + operand
		}
		if operand != "" && f.DefValue != "" && f.DefValue != "0" {
			usage += " (default " + f.DefValue + ")"
		}
		list = append(list, report.Field{Name: name, Value: usage})
	})
	return list
}
