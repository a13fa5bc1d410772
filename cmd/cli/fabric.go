package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/dot"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var fabricCommand = &command{
	name:     "fabric",
	operands: "FILE...",
	summary:  "Rebuild the subnet: ports, LIDs, links, counters, partitions, groups and sweeps",
	description: "Rebuilds an InfiniBand subnet from what the capture shows of it. A capture at the subnet manager during a sweep shows all of it; " +
		"one at an ordinary host shows the ports that the host asked about or spoke to. RoCE has no subnet to rebuild.",
	examples: []example{
		{"Who had LID 14, and when?", "madcap fabric --lid 14 sweep.pcap"},
		{"The subnet as it was at frame 1000", "madcap fabric --at 1000 sweep.pcap"},
		{"Draw the topology", "madcap fabric --format dot sweep.pcap | dot -Tsvg > fabric.svg"},
		{"Which cable has errors?", "madcap fabric --only counters perfmgr.pcap"},
		{"Who loads the SA?", "madcap fabric --only requesters sm.pcap"},
		{"The cables, for a spreadsheet", "madcap fabric --only links --format csv sweep.pcap"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var q fabricQuery
		q.format = formatFlag(flags, formatJSON, formatNDJSON, formatCSV, formatDot)
		valueFlag(flags, &q.at, "at", "give the state after this `FRAME`", parseFrame)
		valueFlag(flags, &q.lid, "lid", "only the ports that ever held this `LID`, in decimal or 0x hex", parseUnicastLID)
		valueFlag(flags, &q.guid, "guid", "only the ports with this port or node `GUID`", parseGUID)
		choiceFlag(flags, &q.part, "only", "give one `TABLE` whole", report.Parts...)
		q.all, q.names = allFlag(flags), nodeNamesFlag(flags)
		timeFlag(flags)
		return q.run
	},
}

func parseUnicastLID(s string) (decode.LID, error) {
	lid, err := decode.ParseLID(s)
	if err == nil && !lid.IsUnicast() {
		err = fmt.Errorf("no port can hold LID %d: give one from 1 to %d", lid, decode.MaxUnicastLID)
	}
	return lid, err
}

func parseGUID(s string) (decode.GUID, error) {
	guid, err := decode.ParseGUID(s)
	if err == nil && guid == 0 {
		err = errors.New("no port has GUID 0")
	}
	return guid, err
}

type fabricQuery struct {
	format *format
	at     pcaps.FrameNumber
	lid    decode.LID
	guid   decode.GUID
	part   report.Part
	all    *bool
	names  *nodeNames
}

func (q *fabricQuery) run(c *console, files []string) error {
	if q.part != "" && *q.format == formatDot {
		return errors.New("--only does not go with --format dot, which draws the topology")
	}
	analyzer, err := analyzeSubnet(c, "fabric", files, *q.names, q.at)
	if err != nil {
		return err
	}
	summary := analyzer.Summary()
	subnet := report.NewSubnet(analyzer.Fabric(), q.lid, q.guid)
	switch *q.format {
	case formatJSON:
		return record.WriteJSON(c.out, record.NewFabric(subnet).Only(q.part))
	case formatNDJSON:
		return record.NewFabric(subnet).Only(q.part).WriteNDJSON(c.out)
	case formatCSV:
		return record.NewFabric(subnet).WriteCSV(c.out, q.part)
	case formatDot:
		return dot.Write(c.out, subnet)
	}
	c.screen.All = *q.all
	switch {
	case q.part != "" && c.screen.SubnetPart(subnet, q.part):
	case len(subnet.Ports)+len(subnet.Managers) == 0 && (q.lid != 0 || q.guid != 0 || shownBy[q.part] == ""):
		c.screen.Paragraph("", q.whyEmpty(summary, subnet))
	case q.part == "":
		if q.at != 0 {
			c.screen.Line(fmt.Sprintf("After frame %d, at %s:", q.at, c.screen.Clock.Dated(summary.Duration)))
		}
		c.screen.Subnet(subnet, q.lid, q.lid != 0 || q.guid != 0)
	default:
		c.screen.Paragraph("", fmt.Sprintf("The capture shows no %s.%s", q.part, shownBy[q.part]))
	}
	return nil
}

// shownBy says what a capture needs for a table.
var shownBy = map[report.Part]string{
	report.Counters:   " Capture where a performance manager runs, or run ibqueryerrors twice, a minute apart, while you capture.",
	report.Partitions: " Capture at the subnet manager while it starts, or run saquery --smkey KEY PKTR while you capture.",
	report.Groups:     " Capture at the subnet manager while hosts join, or run saquery --smkey KEY MCMR while you capture.",
	report.Sweeps:     " Capture at the subnet manager.",
	report.Requesters: " Capture at the subnet manager.",
}

func (q *fabricQuery) whyEmpty(summary flow.Summary, subnet report.Subnet) string {
	capture := "the capture"
	if q.at != 0 {
		capture = fmt.Sprint("the capture up to frame ", q.at)
	}
	known := fmt.Sprintf("No match: %s shows %s", capture, text.Count(len(subnet.Known), "port"))
	switch {
	case !slices.Contains(summary.Transports, decode.InfiniBand):
		return "No subnet: " + capture + " holds no native InfiniBand, and only that has LIDs and subnet managers."
	case len(subnet.Known) == 0:
		return "No port is known: " + capture + " holds no sweep, SA answer, connection request or IPoIB address that ties a LID to a GUID. " +
			"Capture at the subnet manager while it sweeps."
	case q.guid == 0:
		return fmt.Sprintf("%s, and none of them with LID %d.", known, q.lid)
	case q.lid == 0:
		return fmt.Sprintf("%s, and none of them has GUID %v.", known, q.guid)
	}
	return fmt.Sprintf("%s, and none of them with GUID %v and LID %d.", known, q.guid, q.lid)
}
