package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/merge"
	"github.com/madcap/madcap/internal/extract"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/internal/text"
)

var mergeCommand = &command{
	name:     "merge",
	operands: "FILE...",
	summary:  "Put captures from several hosts on one clock, in one file",
	description: "Takes captures of one run, one a host, and writes them as one pcapng file with an interface for each. " +
		"It finds the offset and drift of each clock from the packets that two files share, through further files if need be, " +
		"and corrects the times to the clock of the first. It says which files it could not align, and keeps their own times.\n\n" +
		"Analyzing the result counts a packet once, however many hosts saw it, and reports those that left one host and never " +
		"reached another. Frames are copied as they are: keys are not zeroed.",
	examples: []example{
		{"Diagnose a run that was captured on every host", "madcap merge host*.pcap -w all.pcapng"},
		{"The same, with no file in between", "madcap merge host*.pcap -w - | madcap -"},
	},
	setup: func(flags *pflag.FlagSet) action {
		output := flags.StringP("write", "w", "", "write the merged capture to this pcapng `FILE`; - is standard output")
		forceFlag(flags)
		return func(c *console, files []string) error { return mergeFiles(c, files, *output) }
	},
}

func mergeFiles(c *console, files []string, output string) error {
	switch {
	case len(files) < 2:
		return usage("merge", "two capture files or more")
	case output == "":
		return usage("merge", "-w FILE")
	}
	if err := errors.Join(checkDistinct(files), c.checkOutput(output, files)); err != nil {
		return err
	}
	names := shortNames(files)
	captures := make([]merge.Capture, len(files))
	var progress mergeProgress
	for i, file := range files {
		in, err := c.input("merge", []string{file}, nil)
		if err == nil {
			err = in.rereadable()
		}
		if err != nil {
			return err
		}
		captures[i] = merge.Capture{Name: names[i], Open: progress.follow(&in.Capture)}
	}
	stop := func() {}
	if isTerminal(c.stderr) {
		stop = sync.OnceFunc(showProgress(c.stderr, progress.bytes))
	}
	defer stop()
	plan, err := merge.Align(captures)
	if err != nil {
		return err
	}
	merged := plan.Open()
	defer merged.Close()
	var frames uint64
	err = c.writeFile(output, func(w io.Writer) (err error) {
		frames, err = extract.WriteMerged(w, merged)
		return err
	})
	if err != nil {
		return err
	}
	stop()
	screen := c.screen
	if output == "-" {
		screen = newScreen(c.stderr, c.stderr)
	}
	screen.Clocks(names, plan)
	c.warnOfDamage(merged.Damage())
	warnOfClocks(c, names, plan)
	sayWritten(c, text.Count(frames, "frame"), output, false)
	return nil
}

// mergeProgress sums the readings of a merge: one of each file for the clocks, and one to write it.
type mergeProgress struct {
	mu       sync.Mutex
	readings []*replay.Reading
	total    int64
}

func (p *mergeProgress) follow(capture *replay.Capture) (open func() (merge.Reading, error)) {
	if info, err := os.Stat(capture.Paths[0]); err == nil {
		p.total += 2 * info.Size()
	}
	return func() (merge.Reading, error) {
		r, err := capture.Open()
		if err != nil {
			return nil, err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.readings = append(p.readings, r)
		return r, nil
	}
}

func (p *mergeProgress) bytes() (done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.readings {
		part, _ := r.Progress()
		done += part
	}
	return min(done, p.total), p.total
}

func checkDistinct(files []string) error {
	var infos []os.FileInfo
	for i, file := range files {
		info, err := os.Stat(file)
		if slices.Contains(files[:i], file) || err == nil && slices.ContainsFunc(infos, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return fmt.Errorf("%s: the file is named twice", file)
		}
		if err == nil {
			infos = append(infos, info)
		}
	}
	return nil
}

// shortNames leaves out the folders that all files share, as the names go into a file that is sent away.
func shortNames(files []string) []string {
	names := make([]string, len(files))
	for keep := 1; ; keep++ {
		longer := false
		for i, file := range files {
			parts := strings.Split(filepath.ToSlash(file), "/")
			names[i], longer = strings.Join(parts[max(0, len(parts)-keep):], "/"), longer || len(parts) > keep
			if file == "-" {
				names[i] = "standard input"
			}
		}
		if !longer || len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
			return names
		}
	}
}

func warnOfClocks(c *console, names []string, plan *merge.Plan) {
	// A few packets are always taken for other sends of their messages.
	const leastStrays, strayShare = 4, 10
	var apart []string
	for i, clock := range plan.Clocks {
		if !plan.Aligned(i) {
			apart = append(apart, names[i])
		}
		if clock.Strays >= leastStrays && clock.Strays*strayShare > clock.Packets {
			c.say("warning: %d of %d packets that %s shares with %s fit no steady clock. If one of the two was set during the capture, such packets may count twice",
				clock.Strays, clock.Packets, names[i], names[clock.Via])
		}
	}
	switch {
	case len(apart) == len(names):
		c.say("warning: no two files share a packet, so none could be aligned and all keep their own times")
	case len(apart) > 0:
		c.say("warning: could not align %s: no chain of shared packets leads to %s. Across these files, the order of events may be wrong",
			text.List(apart), names[plan.Reference])
	}
}
