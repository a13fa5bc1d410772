package cli

import (
	"encoding/hex"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
)

var packetsCommand = &command{
	name:     "packets",
	operands: "FILE...",
	summary:  "List each MAD in words, or with every field",
	description: "Gives one line for each MAD and for each frame that could not be decoded, with the flows that it belongs to. " +
		"Lines are not wrapped, so that grep finds all of one. " +
		"With -e it gives only the fields that you name, with tabs between them, or typed in JSON.\n\n" + narrowsHelp,
	examples: []example{
		{"Find the TID from a log, with its bytes", "madcap packets --tid 0x1a2b -v -x capture.pcap"},
		{"One host's SA traffic, to lay beside syslog", "madcap packets --host host07 --class SA --time wall sweep.pcap"},
		{"Three fields of each MAD", "madcap packets -e frame -e MAD.TID -e MAD.Attribute capture.pcap"},
		{"Every field", "madcap packets -v capture.pcap | less"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var l packetLister
		l.format = formatFlag(flags, formatJSON, formatNDJSON, formatCSV)
		flags.BoolVarP(&l.verbose, "verbose", "v", false, "give every field")
		flags.VarP(&parsed{set: appendEach(&l.columns, parseColumn), choices: columnNames}, "field", "e", "give only this `FIELD`: frame, time, or LAYER.Field as -v shows it")
		flags.BoolVar(&l.listFields, "list-fields", false, "list the fields that -e takes, and read no capture")
		flags.BoolVarP(&l.hex, "hex", "x", false, "add the bytes of each frame")
		flags.BoolVar(&l.all, "all", false, "also list data packets and frames that are not RDMA")
		l.filter = packetFlags(flags, "packets")
		timeFlag(flags)
		l.showKeys, l.names = showKeysFlag(flags), nodeNamesFlag(flags)
		return l.run
	},
}

func showKeysFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("show-keys", false, "leave M_Key, SM_Key and other keys readable")
}

type packetLister struct {
	format                        *format
	filter                        *filter.Filter
	columns                       []fields.Column
	verbose, hex, all, listFields bool
	showKeys                      *bool
	names                         *nodeNames
}

func (l *packetLister) run(c *console, files []string) error {
	switch {
	case l.listFields:
		listColumns(c)
		return nil
	case l.verbose && l.columns != nil:
		return errors.New("give either -v or -e")
	case l.verbose && *l.format == formatCSV:
		return errors.New("-v does not go with --format csv, as packets differ in their fields; use ndjson or -e")
	}
	in, err := c.input("packets", files, *l.names)
	if err != nil {
		return err
	}
	if err := in.prepare(l.filter); err != nil {
		return err
	}
	in.streaming = true
	write, finish := l.writer(c)
	inWords := *l.format == formatTable && l.columns == nil
	withData := slices.ContainsFunc(l.columns, func(c fields.Column) bool { return c.InData })
	narrows := l.filter.NarrowsPackets()
	var listed, unlisted uint64
	analyzer, err := in.Analyze(flows.Options{FramesOnly: l.columns != nil && !l.filter.NeedsFlows(), OnFrame: func(step *flow.Step) {
		if narrows && !l.filter.Packet(step) {
			return
		}
		if content := step.Packet.Content; !l.all && (content == decode.ContentOther || content == decode.ContentData && !withData) {
			unlisted++
			return
		}
		if listed++; listed == 1 && inWords {
			c.screen.PacketHeadings()
		}
		write(step)
		c.flushIfWatched()
	}})
	if err != nil {
		return err
	}
	if listed == 0 && inWords {
		c.screen.Paragraph("", l.whyEmpty(analyzer.Summary(), unlisted))
	}
	return finish()
}

func (l *packetLister) whyEmpty(s flow.Summary, unlisted uint64) string {
	switch {
	case !l.filter.NarrowsPackets():
		return "No MADs in " + text.Count(s.Frames, "frame") + ". --all lists every frame."
	case unlisted > 0:
		return "No MAD matches, but --all lists " + text.Count(unlisted, "other frame") + "."
	}
	return "No packet matches. The capture holds " + text.Count(s.MADs, "MAD") + " in " + text.Count(s.Frames, "frame") + "."
}

// writer returns what writes a packet in the format, and what ends the output.
func (l *packetLister) writer(c *console) (write func(*flow.Step), finish func() error) {
	if l.columns != nil {
		return l.columnWriter(c)
	}
	var failed error
	switch *l.format {
	case formatJSON:
		list := record.NewListWriter(c.out, "packets")
		return func(step *flow.Step) { list.AddRecord(l.record(step)) }, list.Close
	case formatCSV:
		headings := record.PacketColumns
		if l.hex {
			headings = append(slices.Clip(headings), "bytes")
		}
		table := record.NewCSVWriter(c.out, headings...)
		return func(step *flow.Step) { l.record(step).AddTo(table) }, table.Close
	case formatNDJSON:
		write = func(step *flow.Step) {
			if failed == nil {
				failed = record.WriteLines(c.out, "packet", l.record(step))
			}
		}
	default:
		write = func(step *flow.Step) {
			c.screen.Packet(step)
			c.screen.Layers(l.layers(step))
			if l.hex {
				c.screen.Bytes(fields.FrameBytes(step, *l.showKeys))
			}
		}
	}
	return write, func() error { return failed }
}

func (l *packetLister) layers(step *flow.Step) []fields.Layer {
	if !l.verbose {
		return nil
	}
	return fields.Layers(step, *l.showKeys)
}

func (l *packetLister) record(step *flow.Step) record.Packet {
	packet := record.NewPacket(step, l.layers(step))
	if l.hex {
		packet.Bytes = new(hex.EncodeToString(fields.FrameBytes(step, *l.showKeys)))
	}
	return packet
}
