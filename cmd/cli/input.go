package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/nodenames"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

const (
	nodeNameMap      = "node-name-map"
	nodeNameMapUsage = "name ports from this `FILE`: a node name map, or the output of ibnetdiscover"
)

// nodeNames is what --node-name-map read.
type nodeNames = map[decode.GUID]string

func nodeNamesFlag(flags *pflag.FlagSet) *nodeNames {
	names := new(nodeNames)
	valueFlag(flags, names, nodeNameMap, nodeNameMapUsage, nodenames.Load)
	return names
}

// input is the files of one capture.
type input struct {
	replay.Capture
	console *console
	// streaming says that results are written during the reading, where a progress bar would garble them.
	streaming bool
	warned    bool
}

func (c *console) input(command string, paths []string, names nodeNames) (*input, error) {
	if len(paths) == 0 {
		return nil, usage(command, "a capture file, or - for standard input")
	}
	if slices.Contains(paths, "-") && isTerminal(os.Stdin) {
		return nil, errors.New("standard input is a terminal: pipe a capture into it, or name a file")
	}
	c.screen.Files = paths
	in := &input{console: c}
	in.Capture = replay.Capture{Paths: paths, Names: names, Rules: c.rules, Clock: &c.screen.Clock, Watch: in.watch}
	c.screen.PortName = in.PortName
	return in, nil
}

// rereadable lets the capture be read several times, though it comes from a pipe.
func (in *input) rereadable() error {
	return in.Spool(func(path, name string) (*os.File, error) {
		in.console.aliases = append(in.console.aliases, path, name)
		return in.console.scratch.create(path, 0o600)
	})
}

// watch runs one reading, and after the first says what is wrong with the files.
func (in *input) watch(r *replay.Reading, read func() error) error {
	err := in.console.withProgress(in.streaming, read, r.Reader)
	if !in.warned {
		in.console.warnOfDamage(r.Damage())
		in.console.warnOfOverlap(r.Overlaps())
	}
	in.warned = true
	return err
}

func (c *console) warnOfDamage(list []pcaps.Damage) {
	for _, d := range list {
		switch {
		case d.Interrupted:
		case d.Offset == 0:
			c.say("warning: %s: %s; it was left out", d.File, d.Cause)
		default:
			c.say("warning: %s: %s; nothing in it after frame %d could be read", d.File, d.Cause, d.After)
		}
	}
}

func (c *console) warnOfOverlap(overlaps []pcaps.Overlap) {
	if len(overlaps) > 0 {
		o := overlaps[0]
		c.say("warning: %s starts %s before %s ends. Unless the clock was set back, they are not pieces of one capture and findings may be false; "+
			"for captures of one run from several hosts use madcap merge or madcap compare", o.Later, text.Duration(o.By), o.Earlier)
	}
}

// stopAtInterrupt makes Ctrl-C end the pipes among the files, so that what came so far gets its report.
func (in *input) stopAtInterrupt() {
	isPipe := func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err == nil && !info.Mode().IsRegular()
	}
	if slices.ContainsFunc(in.Paths, isPipe) {
		in.Interrupt = in.console.scratch.catchInterrupt()
	}
}
