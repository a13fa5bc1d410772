package cli

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/compare"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/pcaps"
)

var compareCommand = &command{
	name:     "compare",
	operands: "A B",
	summary:  "Find what was lost between two captures of one run",
	description: "Matches the packets of two captures of one run, taken in two places, and says which left one place and never reached the other. " +
		"It works out the offset between the two clocks, sees through NAT, and counts the data packets of each queue pair by size. " +
		"A packet outside the time that both captures cover is not lost, " +
		"nor is one whose answer shows that it arrived.",
	examples: []example{
		{"Which way are packets lost?", "madcap compare client.pcap server.pcap"},
	},
	setup: func(flags *pflag.FlagSet) action {
		format := formatFlag(flags, formatJSON, formatNDJSON, formatCSV)
		failOn, all := failOnFlag(flags), allFlag(flags)
		timeFlag(flags)
		return func(c *console, files []string) error {
			return compareFiles(c, files, func(result *compare.Comparison) (err error) {
				c.screen.Clock.Start, result.Zone = result.Start, c.screen.Clock.Zone
				shown, failing, hidden := siftEach(failOn, result.Findings())
				records := record.Comparison{Of: result, Findings: shown, Hidden: record.NewHidden(hidden)}
				switch *format {
				case formatTable:
					c.screen.All, c.screen.Files = *all, nil
					c.screen.Comparison([2]string(files), result, shown)
				case formatJSON:
					err = records.WriteJSON(c.out)
				default:
					err = writeResult(c, *format, records)
				}
				c.sayHidden(*format, hidden)
				return failOn.check(failing, err)
			})
		}
	},
}

// siftEach is Sift for findings that are too many to hold. failing has one that meets the threshold, if any does.
func siftEach(t *threshold, findings iter.Seq[flow.Finding]) (shown iter.Seq[flow.Finding], failing []flow.Finding, hidden report.Hidden) {
	for f := range findings {
		kept, left := t.Sift([]flow.Finding{f}, nil)
		hidden.Ignored += left.Ignored
		hidden.Known = append(hidden.Known, left.Known...)
		if t.check(kept, nil) != nil {
			failing = kept
		}
	}
	return func(yield func(flow.Finding) bool) {
		for f := range findings {
			if !t.Hides(&f) && !yield(f) {
				return
			}
		}
	}, failing, hidden
}

func compareFiles(c *console, files []string, use func(*compare.Comparison) error) (err error) {
	if len(files) != 2 {
		return usage("compare", "two capture files")
	}
	if files[0] == files[1] {
		return errors.New("the same file is named twice: give two captures of one run, taken in two places")
	}
	if _, err := c.input("compare", files, nil); err != nil {
		return err
	}
	var readers [2]*pcaps.Reader
	for i, file := range files {
		if readers[i], err = pcaps.Open(file); err != nil {
			return err
		}
		defer readers[i].Close()
	}
	stopProgress := c.startProgress(false, readers[:]...)
	endReading := sync.OnceFunc(func() {
		stopProgress()
		c.warnOfDamage(slices.Concat(readers[0].Damage(), readers[1].Damage()))
	})
	defer endReading()
	return compare.Stream(readers[0], readers[1], func(result *compare.Comparison) error {
		endReading()
		return use(result)
	})
}
