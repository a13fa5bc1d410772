package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
)

func flowsCommand(rules ruleList) *command {
	return &command{
		name:     "flows",
		operands: "FILE...",
		summary:  "List connections, lookups, transfers and requests, one a row",
		description: "Lists each connection attempt (cm), datagram service lookup (sidr), RMPP transfer (rmpp) and request with its answer (mad). " +
			"The table folds masses of healthy flows and says so; the other formats list every flow. " +
			"NDJSON gives flows as they end, in flat memory, unless --sort is given.\n\n" +
			narrowsHelp + " A flow passes if any part of it does.",
		examples: []example{
			{"Which connections failed?", "madcap flows --kind cm --outcome rejected,unanswered capture.pcap"},
			{"The slowest requests to or from one host", "madcap flows --host host07 --sort duration sweep.pcap"},
			{"The request with a TID from a log", "madcap flows --tid 0x1a2b sweep.pcap"},
			{"Every flow behind a finding", "madcap flows --rule lid-stale sweep.pcap"},
			{"Feed another tool", "madcap flows --format ndjson capture.pcap > flows.ndjson"},
		},
		setup: func(flags *pflag.FlagSet) action {
			var l flowLister
			l.format = formatFlag(flags, formatJSON, formatNDJSON, formatCSV)
			l.filter = filterFlags(flags, rules)
			choiceFlag(flags, &l.order, "sort", "sort by this `KEY`, the longest or most retried first", flowlist.ByFrame, flowlist.ByDuration, flowlist.ByRetries)
			l.all, l.names, l.failOn = allFlag(flags), nodeNamesFlag(flags), failOnFlag(flags)
			timeFlag(flags)
			return l.run
		},
	}
}

// filterFlags declares the flags that narrow flows.
func filterFlags(flags *pflag.FlagSet, rules ruleList) *filter.Filter {
	var outcomes []flow.Outcome
	for _, kind := range flow.Kinds() {
		for _, outcome := range kind.Outcomes() {
			if !slices.Contains(outcomes, outcome) {
				outcomes = append(outcomes, outcome)
			}
		}
	}
	f := packetFlags(flags, "flows")
	choicesFlag(flags, &f.Kinds, "kind", "only flows of this `KIND`: "+either(flow.Kinds()), flow.Kinds())
	choicesFlag(flags, &f.Outcomes, "outcome", "only flows with this `OUTCOME`: "+either(outcomes), outcomes)
	listFlag(flags, &f.Ports, "port", "only flows to or from this RDMA-CM `PORT`", parsePort)
	choicesFlag(flags, &f.Rules, "rule", "only flows that this `RULE` fired on, or that hold a frame which its finding lists; reads the capture twice", rules.names())
	return f
}

func parsePort(s string) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(s), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port: give a number from 1 to 65535", s)
	}
	return uint16(port), nil
}

type flowLister struct {
	format *format
	filter *filter.Filter
	order  flowlist.Order
	all    *bool
	names  *nodeNames
	failOn *threshold
}

func (l *flowLister) run(c *console, files []string) error {
	in, err := c.input("flows", files, *l.names)
	if err != nil {
		return err
	}
	var (
		order    = cmp.Or(l.order, flowlist.ByFrame)
		overview = flowlist.NewOverview(order, *l.all)
		list     = flowlist.List{Order: order}
		encoder  record.FlowEncoder
		take     = list.Add
	)
	switch {
	case *l.format == formatTable:
		take = overview.Add
	case *l.format == formatNDJSON && l.order == "":
		in.streaming = true
		take = func(r *flowlist.Row) {
			_, _ = c.out.Write(encoder.Line(r)) // run reports it
			c.flushIfWatched()
		}
	}
	analyzer, err := l.analyze(in, take)
	if err != nil {
		return err
	}
	if *l.format == formatTable {
		writeFlowTables(c, overview.Sections(), order, analyzer, l.failOn)
	} else {
		err = writeFlowRecords(c, *l.format, list.Rows())
	}
	if !l.failOn.isSet() {
		return err
	}
	findings, _ := l.failOn.Sift(analyzer.Findings(), nil)
	return l.failOn.check(findings, err)
}

// analyze gives take the row of each flow that passes the filter.
func (l *flowLister) analyze(in *input, take func(*flowlist.Row)) (*flows.Analyzer, error) {
	if err := in.prepare(l.filter); err != nil {
		return nil, err
	}
	var maker flowlist.Maker
	add := func(f *flow.Flow) { take(maker.Row(f)) }
	if in.streaming && !in.console.watched {
		relay := flowlist.NewRelay(take)
		defer relay.Close()
		add = relay.Add
	}
	options := flows.Options{OnFlow: func(f *flow.Flow) {
		if l.filter.Flow(f) {
			add(f)
		}
	}}
	if l.filter.ReadsMADs() {
		options.OnFrame = l.filter.Note
	}
	if err := l.watchOffences(in, &options); err != nil {
		return nil, err
	}
	return in.Analyze(options)
}

func (l *flowLister) watchOffences(in *input, options *flows.Options) error {
	if len(l.filter.Rules) == 0 {
		return nil
	}
	if err := in.rereadable(); err != nil {
		return err
	}
	offences, err := in.Offences(l.filter.Rules)
	if err == nil {
		offences.Watch(options)
	}
	return err
}

func writeFlowTables(c *console, sections []flowlist.Section, order flowlist.Order, analyzer *flows.Analyzer, failOn *threshold) {
	summary := analyzer.Summary()
	c.screen.Flows(sections, order == flowlist.ByFrame, summary.Duration)
	var total uint64
	for _, count := range summary.Flows {
		total += count.Flows
	}
	switch {
	case total == 0:
		c.screen.Paragraph("", fmt.Sprintf("No flows: the capture holds %s in %s.", text.Count(summary.MADs, "MAD"), text.Count(summary.Frames, "frame")))
	case len(sections) == 0:
		c.screen.Paragraph("", fmt.Sprintf("No flow matches. The capture holds %s.", text.Count(total, "flow")))
		return
	}
	findings, hidden := failOn.Sift(analyzer.Findings(), nil)
	if len(findings) > 0 {
		c.screen.Line("")
		c.screen.Line(report.Tally(findings) + ": " + c.screen.Command("analyze"))
	}
	c.sayHidden(formatTable, hidden)
}

func writeFlowRecords(c *console, format format, rows []*flowlist.Row) error {
	var encoder record.FlowEncoder
	switch format {
	case formatJSON:
		list := record.NewListWriter(c.out, "flows")
		for _, r := range rows {
			list.Add(encoder.Object(r))
		}
		return list.Close()
	case formatCSV:
		table := record.NewCSVWriter(c.out, record.FlowColumns...)
		for _, r := range rows {
			table.Add(encoder.Cells(r)...)
		}
		return table.Close()
	}
	for _, r := range rows {
		if _, err := c.out.Write(encoder.Line(r)); err != nil {
			return err
		}
	}
	return nil
}
