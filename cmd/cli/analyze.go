package cli

import (
	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report"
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
		{"Fail only on what is new, or if the capture step broke", "madcap analyze --baseline old.json --fail-on error,capture-no-mads new.pcap"},
	},
	setup: func(flags *pflag.FlagSet) action {
		a := &analysis{format: formatFlag(flags, formatJSON, formatNDJSON, formatCSV, formatHTML), failOn: failOnFlag(flags)}
		a.filter = timeAndHostFlags(flags, "findings")
		a.all, a.names = allFlag(flags), nodeNamesFlag(flags)
		timeFlag(flags)
		return a.run
	},
}

type analysis struct {
	format *format
	failOn *threshold
	filter *filter.Filter
	all    *bool
	names  *nodeNames
}

func (a *analysis) run(c *console, files []string) error {
	in, err := c.input("analyze", files, *a.names)
	if err != nil {
		return err
	}
	in.stopAtInterrupt()
	if *a.format == formatHTML {
		return a.writeHTML(in)
	}
	var options flows.Options
	if a.filter.Hosts != nil {
		options.OnFlow = a.filter.Learn
	}
	analyzer, err := in.Analyze(options)
	if err != nil {
		return err
	}
	c.setZone(a.filter)
	if a.filter.Hosts != nil {
		a.filter.LearnSubjects(analyzer.Findings())
		c.resolve(a.filter, analyzer.Fabric())
	}
	findings, hidden := a.sift(analyzer)
	if *a.format == formatTable {
		c.screen.All = *a.all
		c.screen.Analysis(analyzer.Summary(), findings)
	} else {
		result := record.NewAnalysis(analyzer.Summary(), findings)
		result.Hidden = record.NewHidden(hidden)
		err = writeResult(c, *a.format, result)
	}
	c.sayHidden(*a.format, hidden)
	return a.failOn.check(findings, err)
}

func (a *analysis) sift(analyzer *flows.Analyzer) ([]flow.Finding, report.Hidden) {
	start := analyzer.Summary().Start
	return a.failOn.Sift(analyzer.Findings(), func(f *flow.Finding) bool { return a.filter.Finding(f, start) })
}
