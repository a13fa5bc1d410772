package cli

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/compare"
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
		return func(c *console, files []string) error {
			result, err := compareFiles(c, files)
			if err != nil {
				return err
			}
			findings, hidden := failOn.Sift(result.Findings, nil)
			result.Findings = findings
			if *format == formatTable {
				c.screen.All, c.screen.Files = *all, nil
				c.screen.Comparison([2]string(files), result)
			} else {
				comparison := record.NewComparison(result)
				comparison.Hidden = record.NewHidden(hidden)
				err = writeResult(c, *format, comparison)
			}
			c.sayHidden(*format, hidden)
			return failOn.check(result.Findings, err)
		}
	},
}

func compareFiles(c *console, files []string) (result *compare.Result, err error) {
	if len(files) != 2 {
		return nil, usage("compare", "two capture files")
	}
	if files[0] == files[1] {
		return nil, errors.New("the same file is named twice: give two captures of one run, taken in two places")
	}
	if _, err := c.input("compare", files, nil); err != nil {
		return nil, err
	}
	var readers [2]*pcaps.Reader
	for i, file := range files {
		if readers[i], err = pcaps.Open(file); err != nil {
			return nil, err
		}
		defer readers[i].Close()
	}
	err = c.withProgress(false, func() (err error) {
		result, err = compare.Captures(readers[0], readers[1])
		return err
	}, readers[:]...)
	c.warnOfDamage(slices.Concat(readers[0].Damage(), readers[1].Damage()))
	return result, err
}
