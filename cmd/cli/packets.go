package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
)

var packetsCommand = &command{
	name:     "packets",
	operands: "FILE...",
	summary:  "List each MAD in words, or with every field",
	description: "Gives one line for each MAD and for each frame that could not be decoded, with the flows that it belongs to. " +
		"Lines are not wrapped, so that grep finds all of one.",
	examples: []example{
		{"Which traps were sent?", "madcap packets sweep.pcap | grep Trap"},
		{"Every field", "madcap packets -v capture.pcap | less"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var l packetLister
		l.format = formatFlag(flags, formatJSON, formatNDJSON, formatCSV)
		flags.BoolVarP(&l.verbose, "verbose", "v", false, "give every field")
		flags.BoolVar(&l.all, "all", false, "also list data packets and frames that are not RDMA")
		l.showKeys, l.names = showKeysFlag(flags), nodeNamesFlag(flags)
		return l.run
	},
}

func showKeysFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("show-keys", false, "leave M_Key, SM_Key and other keys readable")
}

type packetLister struct {
	format       *format
	verbose, all bool
	showKeys     *bool
	names        *nodeNames
}

func (l *packetLister) run(c *console, files []string) error {
	if l.verbose && *l.format == formatCSV {
		return errors.New("-v does not go with --format csv, as packets differ in their fields; use ndjson")
	}
	in, err := c.input("packets", files, *l.names)
	if err != nil {
		return err
	}
	in.streaming = true
	write, finish := l.writer(c)
	listed := 0
	analyzer, err := in.Analyze(flows.Options{OnFrame: func(step *flow.Step) {
		if content := step.Packet.Content; !l.all && content != decode.ContentMAD && content != decode.ContentUndecoded {
			return
		}
		if listed++; listed == 1 && *l.format == formatTable {
			c.screen.PacketHeadings()
		}
		var layers []fields.Layer
		if l.verbose {
			layers = fields.Layers(step, *l.showKeys)
		}
		write(step, layers)
		c.flushIfWatched()
	}})
	if err != nil {
		return err
	}
	if frames := analyzer.Summary().Frames; listed == 0 && *l.format == formatTable {
		c.screen.Paragraph("", "No MADs in "+text.Count(frames, "frame")+". --all lists every frame.")
	}
	return finish()
}

// writer returns what writes a packet in the format, and what ends the output.
func (l *packetLister) writer(c *console) (write func(*flow.Step, []fields.Layer), finish func() error) {
	var failed error
	switch *l.format {
	case formatJSON:
		list := record.NewListWriter(c.out, "packets")
		return func(step *flow.Step, layers []fields.Layer) { list.AddRecord(record.NewPacket(step, layers)) }, list.Close
	case formatCSV:
		table := record.NewCSVWriter(c.out, record.PacketColumns...)
		return func(step *flow.Step, _ []fields.Layer) { record.NewPacket(step, nil).AddTo(table) }, table.Close
	case formatNDJSON:
		write = func(step *flow.Step, layers []fields.Layer) {
			if failed == nil {
				failed = record.WriteLines(c.out, "packet", record.NewPacket(step, layers))
			}
		}
	default:
		write = func(step *flow.Step, layers []fields.Layer) {
			c.screen.Packet(step)
			c.screen.Layers(layers)
		}
	}
	return write, func() error { return failed }
}
