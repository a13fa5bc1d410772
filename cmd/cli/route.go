package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/nodenames"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var routeCommand = &command{
	name:     "route",
	operands: "FILE... FROM TO",
	summary:  "Follow the forwarding tables from one port to another",
	description: "Gives the path that the switches' tables give, as ibtracert does, at any moment of the capture. FROM and TO are LIDs, GUIDs, " +
		"names or IPoIB addresses. The tables show when a subnet manager writes them, as it does when it starts, or when dump_fts reads them.",
	examples: []example{
		{"Which switches lie between two hosts?", "madcap route sweep.pcap host02 host07"},
		{"The same before the routes changed at frame 1000", "madcap route --at 999 sweep.pcap 6 12"},
	},
	setup: func(flags *pflag.FlagSet) action {
		q := routeQuery{format: formatFlag(flags, formatJSON, formatNDJSON, formatCSV), names: new(nodenames.File)}
		valueFlag(flags, &q.at, "at", "follow the tables as they were after this `FRAME`", parseFrame)
		valueFlag(flags, &q.names, nodeNameMap, nodeNameMapUsage, nodenames.Open)
		return q.run
	},
}

type routeQuery struct {
	format *format
	at     pcaps.FrameNumber
	names  *nodenames.File
}

func (q *routeQuery) run(c *console, operands []string) error {
	if len(operands) < 3 {
		return usage("route", "a capture file and two ends, each a LID, a GUID or a name")
	}
	files, ends := operands[:len(operands)-2], operands[len(operands)-2:]
	analyzer, err := analyzeSubnet(c, "route", files, q.names.Names, q.at)
	if err != nil {
		return err
	}
	if !slices.Contains(analyzer.Summary().Transports, decode.InfiniBand) {
		return fmt.Errorf("%s holds no native InfiniBand, and only that has forwarding tables", files[0])
	}
	fabric := analyzer.Fabric()
	var lids [2]decode.LID
	for i, end := range ends {
		if lids[i], err = q.find(strings.TrimSpace(end), &fabric); err != nil {
			return err
		}
	}
	route := analyzer.Route(lids[0], lids[1])
	if *q.format != formatTable {
		return writeResult(c, *q.format, record.NewRoute(&route))
	}
	c.screen.Route(&route)
	return nil
}

// analyzeSubnet reads a capture up to a frame, or to its end if that is 0.
func analyzeSubnet(c *console, command string, files []string, names nodeNames, at pcaps.FrameNumber) (*flows.Analyzer, error) {
	in, err := c.input(command, files, names)
	if err != nil {
		return nil, err
	}
	analyzer, err := in.AnalyzeUntil(at, flows.Options{})
	if err == nil && analyzer.Summary().Frames < uint64(at) {
		err = fmt.Errorf("--at %d: the capture has only %s", at, text.Count(analyzer.Summary().Frames, "frame"))
	}
	return analyzer, err
}

// find returns the LID of an end. Only the output of ibnetdiscover can name the port at the capture point.
func (q *routeQuery) find(end string, fabric *flow.Fabric) (decode.LID, error) {
	const longestLID = len("0xbfff")
	if _, err := decode.ParseLID(end); err == nil && len(end) <= longestLID {
		return parseUnicastLID(end)
	}
	found := matchPorts(end, fabric.Ports)
	if found == nil {
		found = slices.DeleteFunc(matchPorts(end, q.names.Fabric.Ports), func(p flow.Port) bool { return p.LID != fabric.Here })
	}
	switch {
	case len(found) > 1:
		var choices []string
		for _, p := range found[:min(len(found), 8)] {
			choices = append(choices, fmt.Sprintf("LID %d (%s)", p.LID, report.PortName(&p)))
		}
		return 0, fmt.Errorf("%q fits %d ports; give one of %s", end, len(found), strings.Join(choices, ", "))
	case len(found) == 1 && found[0].LID == 0:
		return 0, fmt.Errorf("the capture shows no LID for %s", end)
	case len(found) == 1:
		return found[0].LID, nil
	}
	return 0, noSuchPort(end, fabric)
}

// matchPorts takes a GUID, an address or a name. The first word of a name does, as in "host1 mlx5_0".
func matchPorts(end string, ports []flow.Port) []flow.Port {
	guid, _ := decode.ParseGUID(end)
	for _, fits := range []func(flow.Port) bool{
		func(p flow.Port) bool { return strings.EqualFold(p.Name, end) },
		func(p flow.Port) bool { return guid != 0 && p.GUID == guid },
		func(p flow.Port) bool { return guid != 0 && p.NodeGUID == guid },
		func(p flow.Port) bool { return slices.Contains(report.Strings(p.IPs), end) },
		func(p flow.Port) bool { return strings.HasPrefix(strings.ToLower(p.Name), strings.ToLower(end)+" ") },
	} {
		found := slices.DeleteFunc(slices.Clone(ports), func(p flow.Port) bool { return !fits(p) })
		// An adapter that has been replaced leaves its name to the new one.
		if present := slices.DeleteFunc(slices.Clone(found), func(p flow.Port) bool { return p.Absence != "" }); len(present) > 0 {
			return present
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func noSuchPort(end string, fabric *flow.Fabric) error {
	problem := fmt.Sprintf("the capture shows no port %q", end)
	var names []string
	for _, p := range fabric.Ports {
		if p.Name != "" {
			names = append(names, p.Name)
		}
	}
	if names == nil {
		problem += ", and no names at all: give a LID or a GUID, or the output of ibnetdiscover with --node-name-map"
	} else {
		problem += "; madcap fabric lists the ports"
	}
	if fabric.Here != 0 {
		problem += fmt.Sprintf(". The host that it was taken at has LID %d", fabric.Here)
	}
	return errors.New(problem)
}
