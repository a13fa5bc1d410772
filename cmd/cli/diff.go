package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/changes"
	"github.com/madcap/madcap/internal/nodenames"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/pcaps"
)

var diffCommand = &command{
	name:     "diff",
	operands: "OLD NEW",
	summary:  "Say what changed in the subnet between two days",
	description: "Compares the ports, links, rates and LIDs of two states of a subnet. Each is a capture with a sweep in it, taken as it " +
		"ends, or the saved output of ibnetdiscover. One event is one change: a host that moved is not also two links.",
	examples: []example{
		{"What changed during the day?", "madcap diff morning.pcap evening.pcap"},
		{"Against the subnet as it was built, which also gives the names", "madcap diff ibnetdiscover.txt today.pcap"},
	},
	setup: func(flags *pflag.FlagSet) action {
		format, all, names := formatFlag(flags, formatJSON, formatNDJSON, formatCSV), allFlag(flags), nodeNamesFlag(flags)
		return func(c *console, files []string) (err error) {
			if len(files) != 2 {
				return usage("diff", "two files, each a capture or the output of ibnetdiscover")
			}
			if files[0] == "-" && files[1] == "-" {
				return errors.New("only one of the two can be standard input")
			}
			var states [2]flow.Fabric
			for i, file := range files {
				if states[i], err = readState(c, file, *names); err != nil {
					return err
				}
			}
			result := changes.Between(states[0], states[1])
			switch {
			case result.Ports == 0:
				return fmt.Errorf("%s and %s have no port in common, so they are not of one subnet", files[0], files[1])
			case *format != formatTable:
				return writeResult(c, *format, record.NewDiff(&result))
			}
			c.screen.All = *all
			c.screen.Changes([2]string(files), &result)
			return nil
		}
	},
}

// readState opens the file once, as it may be a pipe.
func readState(c *console, name string, names nodeNames) (state flow.Fabric, err error) {
	in, err := c.input("diff", []string{name}, names)
	if err != nil {
		return state, err
	}
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return state, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
		}
		defer file.Close()
	}
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(64); nodenames.IsText(start) {
		state, err = readTopology(buffered, names)
	} else {
		state, err = readCapture(in, name, buffered)
	}
	if err != nil {
		return state, fmt.Errorf("%s: %w", name, err)
	}
	return state, nil
}

func readCapture(in *input, name string, from io.Reader) (flow.Fabric, error) {
	r, err := pcaps.NewReader(from)
	if err != nil {
		return flow.Fabric{}, err
	}
	defer r.Close()
	analyzer := flows.New(flows.Options{Names: in.Names})
	if err := analyzer.Read(r); err != nil {
		return flow.Fabric{}, err
	}
	analyzer.Close()
	damage := r.Damage()
	for i := range damage {
		damage[i].File = name
	}
	in.console.warnOfDamage(damage)
	state := analyzer.Fabric()
	if len(state.Ports) == 0 {
		return state, errors.New("it shows no port: capture at the subnet manager while it sweeps, or save the output of ibnetdiscover")
	}
	return state, nil
}

func readTopology(from io.Reader, names nodeNames) (flow.Fabric, error) {
	state, err := nodenames.ReadFabric(from)
	for i := range state.Ports {
		p := &state.Ports[i]
		p.Name = cmp.Or(names[p.GUID], names[p.NodeGUID], p.Name)
	}
	return state, err
}
