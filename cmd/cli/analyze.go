package cli

import (
	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/report/record"
)

var analyzeCommand = &command{
	name:     "analyze",
	operands: "FILE...",
	summary:  "Say what a capture holds and what went wrong in it",
	description: "Says what was examined and what could not be, then gives the findings, worst first. An error is a broken protocol " +
		"or a failed operation, a warning is something that recovered or is suspect, and a note is worth knowing. " +
		"It is the command that runs when none is named. On a pipe, Ctrl-C gives the report so far, with status 130.",
	examples: []example{
		{"Diagnose a capture", "madcap capture.pcap"},
		{"Read the pieces of a rotated capture as one", "madcap analyze run-*.pcapng"},
		{"Write a page to attach to a ticket", "madcap analyze --format html capture.pcap > report.html"},
		{"Fail a test job on any error", "madcap analyze --fail-on error --format json capture.pcap"},
	},
	setup: func(flags *pflag.FlagSet) action {
		format := formatFlag(flags, formatJSON, formatNDJSON, formatCSV, formatHTML)
		failOn, all, names := failOnFlag(flags), allFlag(flags), nodeNamesFlag(flags)
		timeFlag(flags)
		return func(c *console, files []string) error {
			in, err := c.input("analyze", files, *names)
			if err != nil {
				return err
			}
			in.stopAtInterrupt()
			if *format == formatHTML {
				return in.writeHTML(*failOn)
			}
			analyzer, err := in.Analyze(flows.Options{})
			if err != nil {
				return err
			}
			summary, findings := analyzer.Summary(), analyzer.Findings()
			if *format == formatTable {
				c.screen.All = *all
				c.screen.Analysis(summary, findings)
			} else {
				err = writeResult(c, *format, record.NewAnalysis(summary, findings))
			}
			return failOn.check(findings, err)
		}
	},
}
