package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/extract"
	"github.com/madcap/madcap/internal/filter"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/text"
)

var extractCommand = &command{
	name:     "extract",
	operands: "FILE... [FRAME|FLOW]",
	summary:  "Save a flow, a proof or chosen packets as a capture, or an RMPP payload",
	description: "With -w it writes a pcapng file for a ticket: the MADs of a flow and the frames that its findings cite, or with --finding " +
		"all that proves one finding. With flags that narrow it writes the MADs that packets lists for them, and with none of these every frame. " +
		"The findings and the names of the nodes become packet comments. Native InfiniBand is written as ERF, which Wireshark opens. " +
		"With --payload it writes the data of an RMPP transfer, and refuses if a byte is missing.\n\n" +
		"M_Key, SM_Key and all other keys are zeroed unless --show-keys is given. The input is never overwritten, nor is another capture without --force, and a failed write leaves no file.",
	examples: []example{
		{"Save the flow that holds frame 12", "madcap extract capture.pcap 12 -w flow.pcapng"},
		{"Save what proves a finding", "madcap extract sweep.pcap --finding lid-stale-1519 -w proof.pcapng"},
		{"Save a connection with its data packets", "madcap extract capture.pcap cm-8 --data -w flow.pcapng"},
		{"Save ten seconds of one host", "madcap extract sweep.pcap --host host07 --since 30 --until 40 -w host07.pcapng"},
		{"Save the data of a transfer", "madcap extract capture.pcap rmpp-1 --payload out.bin"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var e extractor
		flags.StringVarP(&e.output, "write", "w", "", "write the frames to this pcapng `FILE`; - is standard output")
		flags.StringVar(&e.payload, "payload", "", "write the RMPP payload to this `FILE`; - is standard output")
		flags.StringVar(&e.finding, "finding", "", "instead of a flow, take the finding with this `ID`, or the only one of this rule")
		flags.BoolVar(&e.data, "data", false, "also write the data packets, with all of the application's data that was captured")
		e.filter = packetFlags(flags, "packets")
		timeFlag(flags)
		e.showKeys, e.names = showKeysFlag(flags), nodeNamesFlag(flags)
		forceFlag(flags)
		return e.run
	},
}

type extractor struct {
	output, payload, finding string
	data                     bool
	filter                   *filter.Filter
	showKeys                 *bool
	names                    *nodeNames
}

func (e *extractor) run(c *console, operands []string) (err error) {
	switch {
	case e.output == "" && e.payload == "":
		return usage("extract", "-w FILE or --payload FILE")
	case e.output != "" && e.payload != "":
		return errors.New("give either -w or --payload")
	case e.finding != "" && e.payload != "":
		return errors.New("--payload takes a frame or a flow, not --finding")
	case e.payload != "" && (e.data || e.filter.NarrowsPackets()):
		return errors.New("--payload takes a frame or a flow, and neither --data nor a flag that narrows")
	}
	targeted := e.finding == "" && (e.payload != "" || c.hasTarget(operands))
	if e.filter.NarrowsPackets() && (targeted || e.finding != "") {
		return errors.New("give a frame, a flow, --finding or flags that narrow, but only one of these; --flow goes with the other flags")
	}
	files, target := operands, replay.Target{}
	if targeted {
		if files, target, err = c.splitTarget("extract", operands); err != nil {
			return err
		}
	}
	in, err := c.input("extract", files, *e.names)
	if err != nil {
		return err
	}
	if err := c.checkOutput(e.output+e.payload, files); err != nil {
		return err
	}
	if err := in.rereadable(); err != nil {
		return err
	}
	if !targeted {
		evidence, err := e.untargeted(in)
		if err != nil {
			return err
		}
		return e.writeEvidence(c, evidence)
	}

	var what fields.Message
	selection, err := in.Select(target, func(step *flow.Step) { what = fields.Describe(step.Packet) })
	switch {
	case err != nil:
		return err
	case len(selection.Flows) == 0:
		return fmt.Errorf("frame %d belongs to no flow (%v)", target.Frame, what)
	case e.payload != "":
		return e.writePayload(c, selection)
	}
	evidence, err := selection.Evidence()
	if err != nil {
		return err
	}
	return e.writeEvidence(c, evidence)
}

// hasTarget reports whether the operands are more than files.
func (c *console) hasTarget(operands []string) bool {
	if len(operands) < 2 {
		return false
	}
	first, last := operands[0], operands[len(operands)-1]
	_, firstErr := replay.ParseTarget(first, c.rules.names())
	_, lastErr := replay.ParseTarget(last, c.rules.names())
	return firstErr == nil || lastErr == nil || last != "-" && !exists(last)
}

func (e *extractor) untargeted(in *input) (*replay.Evidence, error) {
	switch {
	case e.finding != "":
		return in.Proof(flow.FindingID(e.finding))
	case !e.filter.NarrowsPackets():
		return in.Passing(nil)
	}
	if err := in.prepare(e.filter); err != nil {
		return nil, err
	}
	return in.Passing(e.filter.Packet)
}

func (e *extractor) writeEvidence(c *console, evidence *replay.Evidence) error {
	evidence.Data = e.data
	var written extract.Written
	err := c.writeFile(e.output, func(w io.Writer) (err error) {
		written, err = extract.Write(w, evidence, *e.showKeys)
		return err
	})
	if errors.Is(err, extract.ErrNoFrames) {
		return errors.New("no packet matches, so nothing was written")
	}
	if err == nil {
		sayWritten(c, text.Count(written.Frames, "frame"), e.output, written.Zeroed)
	}
	return err
}

func (e *extractor) writePayload(c *console, selection *replay.Selection) error {
	payload, zeroed, err := extract.Payload(selection, *e.showKeys)
	if err != nil {
		return err
	}
	err = c.writeFile(e.payload, func(w io.Writer) error {
		_, err := w.Write(payload)
		return err
	})
	if err == nil {
		sayWritten(c, text.Count(len(payload), "byte"), e.payload, zeroed)
	}
	return err
}

func sayWritten(c *console, what, path string, zeroed bool) {
	if path == "-" {
		path = "standard output"
	}
	if zeroed {
		path += "; keys were zeroed, which --show-keys turns off"
	}
	c.say("wrote %s to %s", what, path)
}
