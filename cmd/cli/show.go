package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/detail"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/record"
)

var showCommand = &command{
	name:     "show",
	operands: "FILE... FRAME|FLOW",
	summary:  "Give the full report of one flow: ladder, fields and findings",
	description: "Reports on the flow that holds a frame, or on a flow by its ID. The ID of a finding stands for its first frame. A request and the transfers that carry it come together. " +
		"The ladder folds runs of frames, and marks stalls, resends and the frames at which findings begin. " +
		"Of a frame that belongs to no flow it says what it is.",
	examples: []example{
		{"The flow that holds frame 12", "madcap show capture.pcap 12"},
		{"Every frame of a transfer", "madcap show --all capture.pcap rmpp-1"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var s shower
		s.format = formatFlag(flags, formatJSON)
		flags.BoolVar(&s.all, "all", false, "give each frame and record a line of its own")
		s.showKeys, s.names = showKeysFlag(flags), nodeNamesFlag(flags)
		timeFlag(flags)
		return s.run
	},
}

// splitTarget takes the frame or flow off the end of the operands, or off their start.
func (c *console) splitTarget(command string, operands []string) (files []string, target replay.Target, err error) {
	const needs = "a capture file and then a frame number or a flow ID"
	if len(operands) < 2 {
		return nil, target, usage(command, needs)
	}
	last := len(operands) - 1
	if target, err = replay.ParseTarget(operands[last], c.rules.names()); err == nil || !exists(operands[last]) {
		return operands[:last], target, err
	}
	if target, err = replay.ParseTarget(operands[0], c.rules.names()); err != nil {
		return nil, target, usage(command, needs)
	}
	return operands[1:], target, nil
}

type shower struct {
	format   *format
	all      bool
	showKeys *bool
	names    *nodeNames
}

func (s *shower) run(c *console, operands []string) error {
	files, target, err := c.splitTarget("show", operands)
	if err != nil {
		return err
	}
	in, err := c.input("show", files, *s.names)
	if err != nil {
		return err
	}
	if err := in.rereadable(); err != nil {
		return err
	}
	var packet record.Packet
	var line string
	selection, err := in.Select(target, func(step *flow.Step) {
		packet, line = record.NewPacket(step, fields.Layers(step, *s.showKeys)), fields.Line(step)
	})
	if err != nil {
		return err
	}
	c.screen.All = s.all
	if len(selection.Flows) == 0 {
		return s.showFrame(c, packet, line, selection.Findings)
	}
	builder := detail.Builder{ShowKeys: *s.showKeys, All: s.all, Findings: selection.Findings, Zone: c.screen.Clock.Zone}
	findings, err := selection.Walk(builder.Add, builder.End)
	if err != nil {
		return err
	}
	if *s.format == formatJSON {
		return record.WriteJSON(c.out, record.NewDetail(builder.Report(), nil, findings))
	}
	if selection.Original != 0 {
		c.screen.Paragraph("", fmt.Sprintf("Frame %d is the capture's copy of frame %d.\n", target.Frame, selection.Original))
	}
	c.screen.Detail(builder.Report(), findings)
	return nil
}

func (s *shower) showFrame(c *console, packet record.Packet, line string, findings []flow.Finding) error {
	findings = slices.DeleteFunc(findings, func(f flow.Finding) bool { return !slices.Contains(report.CitedFrames(&f), packet.Frame) })
	if *s.format == formatJSON {
		return record.WriteJSON(c.out, record.NewDetail(detail.Report{}, &packet, findings))
	}
	c.screen.Heading(fmt.Sprintf("Frame %d, at %s, belongs to no flow.", packet.Frame, c.screen.Clock.Dated(time.Duration(packet.At))))
	c.screen.Paragraph("", line)
	c.screen.Layers(packet.Layers)
	c.screen.Findings(findings)
	return nil
}
