package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
)

// narrowsHelp describes the flags of packetFlags.
const narrowsHelp = "Each flag that narrows must be passed. Repeat one, or give it a list with commas, to accept any of several values. " +
	"A host is the same host by name, LID or GUID; finding its other addresses takes a first reading."

// timeAndHostFlags declares the flags that narrow anything. what names that in the plural.
func timeAndHostFlags(flags *pflag.FlagSet, what string) *filter.Filter {
	f := new(filter.Filter)
	valueFlag(flags, &f.Since, "since", "only "+what+" from this `TIME` on: seconds since the first frame (2.5, 1m30s), or a clock time as in a log", filter.ParseMoment)
	valueFlag(flags, &f.Until, "until", "only "+what+" up to this `TIME`", filter.ParseMoment)
	listFlag(flags, &f.Hosts, "host", "only "+what+" of this `HOST`: an IP address, a LID, a GUID, or a node name or its first word", filter.ParseHost)
	return f
}

// packetFlags declares the flags that narrow packets, flows and extracts alike.
func packetFlags(flags *pflag.FlagSet, what string) *filter.Filter {
	f := timeAndHostFlags(flags, what)
	listFlag(flags, &f.QPNs, "qpn", "only "+what+" of the queue pair with this `QPN`, such as 22 or 0x16", filter.ParseQPN)
	listFlag(flags, &f.TIDs, "tid", "only "+what+" with this `TID`, or with it as the lower half", filter.ParseTID)
	listFlag(flags, &f.Classes, "class", "only "+what+" of this management `CLASS`, such as SA or 0x03",
		byNameOrNumber(filter.ParseClass, filter.ClassNames, "class", "SA or 0x03")).choices = filter.ClassNames
	listFlag(flags, &f.Attributes, "attribute", "only "+what+" with this `ATTRIBUTE` or CM message, such as PathRecord, REJ or 0x35",
		byNameOrNumber(filter.ParseAttribute, filter.AttributeNames, "attribute", "PathRecord or 0x35")).choices = filter.AttributeNames
	listFlag(flags, &f.Flows, "flow", "only the flow with this `ID`, such as cm-12", func(s string) (flow.ID, error) { return flow.ParseID(strings.TrimSpace(s)) })
	return f
}

func byNameOrNumber[T any](parse func(string) (T, bool), names func() []string, what, example string) func(string) (T, error) {
	return func(s string) (T, error) {
		value, ok := parse(s)
		if ok {
			return value, nil
		}
		problem := fmt.Sprintf("%q is no %s", s, what)
		if near := nearestInAnyCase(s, names()); near != "" {
			return value, suggest(problem, near)
		}
		return value, fmt.Errorf("%s: give a name or a number, such as %s", problem, example)
	}
}

func nearestInAnyCase(typed string, words []string) string {
	spelt, lower := map[string]string{}, make([]string, len(words))
	for i, word := range words {
		lower[i] = strings.ToLower(word)
		spelt[lower[i]] = word
	}
	return spelt[nearest(typed, lower)]
}

// prepare reads the capture for what a filter must know beforehand, if there is any such thing.
func (in *input) prepare(f *filter.Filter) error {
	in.console.setZone(f)
	if len(f.Hosts)+len(f.QPNs) == 0 {
		return nil
	}
	if err := in.rereadable(); err != nil {
		return err
	}
	analyzer, err := in.Analyze(flows.Options{OnFlow: f.Learn})
	if err == nil {
		f.LearnSubjects(analyzer.Findings())
		in.console.resolve(f, analyzer.Fabric())
	}
	return err
}

// setZone has a clock time read in the zone in which they are written.
func (c *console) setZone(f *filter.Filter) {
	for _, moment := range []*filter.Moment{f.Since, f.Until} {
		if moment != nil {
			moment.Zone = c.screen.Clock.Zone
		}
	}
}

// resolve finds the hosts of a filter, and warns of one that is not there, as a typing error would pass for good news.
func (c *console) resolve(f *filter.Filter, subnet flow.Fabric) {
	for _, host := range f.Resolve(subnet) {
		var names []string
		for _, p := range subnet.Ports {
			name, _, _ := strings.Cut(p.Name, " ")
			names = append(names, name)
		}
		problem := fmt.Errorf("warning: the capture shows no host %q", host)
		if near := nearestInAnyCase(host.String(), names); near != "" {
			problem = suggest(problem.Error(), near)
		}
		c.say("%v", problem)
	}
}

const timeName = "time"

// zones gives each choice of --time its zone.
var zones = map[string]*time.Location{"relative": nil, "wall": time.Local, "utc": time.UTC}

// timeFlag declares --time, which dispatch applies to the screen.
func timeFlag(flags *pflag.FlagSet) {
	choiceFlag(flags, new("relative"), timeName, "the `CLOCK` of times: since the first frame, local as in syslog, or UTC", "relative", "wall", "utc")
}

func (c *console) setClock(flags *pflag.FlagSet) {
	if flags.Changed(timeName) {
		choice := strings.ToLower(strings.TrimSpace(flags.Lookup(timeName).Value.String()))
		c.screen.Clock.Zone = zones[choice]
		c.screen.Flags = append(c.screen.Flags, "--"+timeName, choice)
	}
}
