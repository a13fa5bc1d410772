package cli

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/internal/nodenames"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

const nodeNameMap = "node-name-map"

// nodeNames is what --node-name-map read.
type nodeNames = map[decode.GUID]string

func nodeNamesFlag(flags *pflag.FlagSet) *nodeNames {
	names := new(nodeNames)
	valueFlag(flags, names, nodeNameMap, "name ports from this `FILE`, in the format of infiniband-diags", nodenames.Load)
	return names
}

// input is the files of one capture.
type input struct {
	console *console
	paths   []string
	// streaming says that results are written during the reading, where a progress bar would garble them.
	streaming bool
	warned    bool
}

func (c *console) input(command string, paths []string) (*input, error) {
	if len(paths) == 0 {
		return nil, usage(command, "a capture file, or - for standard input")
	}
	if slices.Contains(paths, "-") && isTerminal(os.Stdin) {
		return nil, errors.New("standard input is a terminal: pipe a capture into it, or name a file")
	}
	c.screen.Files = paths
	return &input{console: c, paths: paths}, nil
}

// read opens the capture and hands it to use.
func (in *input) read(use func(*pcaps.Reader) error) error {
	r, err := pcaps.Open(in.paths...)
	if err != nil {
		return err
	}
	defer r.Close()
	err = in.console.withProgress(in.streaming, func() error { return use(r) }, r)
	if !in.warned {
		in.console.warn(r)
	}
	in.warned = true
	return err
}

// warn says what is wrong with the files that were read.
func (c *console) warn(r *pcaps.Reader) {
	for _, d := range r.Damage() {
		c.say("warning: %s: %s; nothing in it after frame %d could be read", d.File, d.Cause, d.After)
	}
	if overlaps := r.Overlaps(); len(overlaps) > 0 {
		o := overlaps[0]
		c.say("warning: %s starts %s before %s ends, so they are not pieces of one capture and findings may be false; for two captures of one run use madcap compare",
			o.Later, text.Duration(o.By), o.Earlier)
	}
}

// analyze runs the whole capture through an analyzer.
func (in *input) analyze(options flows.Options) (*flows.Analyzer, error) {
	analyzer := flows.New(options)
	defer analyzer.Close()
	return analyzer, in.read(analyzer.Read)
}

// analyzeWhile feeds an analyzer for as long as more, which it asks after each frame, says so.
func (in *input) analyzeWhile(options flows.Options, more func(pcaps.FrameNumber) bool) (*flows.Analyzer, error) {
	analyzer := flows.New(options)
	defer analyzer.Close()
	return analyzer, in.read(func(r *pcaps.Reader) error {
		var frame pcaps.Frame
		for {
			switch err := r.Next(&frame); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			}
			if analyzer.Add(&frame); !more(frame.Number) {
				return nil
			}
		}
	})
}
