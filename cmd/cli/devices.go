package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/live/madtap"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var devicesCommand = &command{
	name:        "devices",
	summary:     "List this host's RDMA devices",
	description: "Lists each port of each RDMA device with its network interface, link layer and state, and how it is captured, or why it cannot be.",
	examples:    []example{{"What can be captured here?", "madcap devices"}},
	setup: func(flags *pflag.FlagSet) action {
		format := formatFlag(flags, formatJSON, formatNDJSON, formatCSV)
		return func(c *console, operands []string) error {
			if len(operands) > 0 {
				return fmt.Errorf("devices takes no operand, but was given %q", operands[0])
			}
			if runtime.GOOS != "linux" {
				return pcaps.ErrUnsupported
			}
			ports, err := rdmadev.List(sysfs)
			if err != nil {
				return err
			}
			list := newDeviceList(ports, madtap.Check(sysfs))
			switch {
			case *format != formatTable:
				return writeResult(c, *format, list)
			case len(ports) == 0:
				c.say("this host has no RDMA device. madcap live -i INTERFACE needs none; for soft-RoCE: sudo rdma link add rxe0 type rxe netdev INTERFACE")
				return nil
			}
			c.screen.Table(list.table())
			list.explain(c)
			return nil
		}
	},
}

type deviceList struct {
	Schema  int          `json:"schema"`
	Devices []devicePort `json:"devices"`
}

type devicePort struct {
	Device    string            `json:"device"`
	Port      int               `json:"port"`
	Interface string            `json:"interface"`
	LinkLayer rdmadev.LinkLayer `json:"link_layer"`
	State     rdmadev.State     `json:"state"`
	// Command is empty if the port cannot be captured.
	Command string `json:"command"`
	// Tap is the way that live would capture it, or empty.
	Tap tapChoice `json:"tap"`
	// Why says what keeps it from being captured in its usual way.
	Why string `json:"why"`
}

// newDeviceList is given why the kernel tap cannot start, or nil.
func newDeviceList(ports []rdmadev.Port, noTap error) deviceList {
	portCounts := make(map[string]int)
	for _, p := range ports {
		portCounts[p.Device]++
	}
	list := deviceList{record.Schema, []devicePort{}}
	for _, p := range ports {
		row := devicePort{Device: p.Device, Port: p.Number, Interface: p.Interface, LinkLayer: p.LinkLayer, State: p.State}
		command := "madcap live -i " + p.Device
		if portCounts[p.Device] > 1 {
			command = "madcap live -i " + p.Name()
		}
		switch {
		case p.IWARP:
			row.Why = "iWARP sends no MADs"
		case !p.HasMADs():
			row.Why = "it is neither InfiniBand nor RoCE, and sends no MADs"
		case p.Software:
			row.Tap, row.Command = tapInterface, command
		case noTap == nil:
			row.Tap, row.Command = tapKernel, command
		default:
			row.Why = fmt.Sprintf("the kernel tap cannot start: %v. %s", noTap, otherWays([]rdmadev.Port{p}, noTap))
			if p.HasIbdump() {
				row.Command = fmt.Sprintf("ibdump -d %s -i %d", p.Device, p.Number)
			}
		}
		list.Devices = append(list.Devices, row)
	}
	return list
}

func (l deviceList) explain(c *console) {
	for _, p := range l.Devices {
		if p.Why != "" {
			c.screen.Line("")
			c.screen.Paragraph("", text.Printable(fmt.Sprintf("%s:%d: %s", p.Device, p.Port, p.Why)))
		}
	}
}

func (l deviceList) table() *flow.Table {
	table := &flow.Table{Columns: []string{"DEVICE", "PORT", "INTERFACE", "LINK LAYER", "STATE", "TAP", "CAPTURE WITH"}}
	for _, p := range l.Devices {
		table.Rows = append(table.Rows, []string{
			text.Printable(p.Device), strconv.Itoa(p.Port), text.Printable(cmp.Or(p.Interface, "-")),
			string(p.LinkLayer), string(p.State), cmp.Or(string(p.Tap), "-"), text.Printable(cmp.Or(p.Command, "-")),
		})
	}
	return table
}

func (l deviceList) WriteNDJSON(w io.Writer) error {
	return record.WriteLines(w, "device", l.Devices...)
}

func (l deviceList) WriteCSV(w io.Writer) error {
	rows := record.NewCSVWriter(w, "device", "port", "interface", "link_layer", "state", "command", "tap", "why")
	for _, p := range l.Devices {
		rows.Add(p.Device, strconv.Itoa(p.Port), p.Interface, string(p.LinkLayer), string(p.State), p.Command, string(p.Tap), p.Why)
	}
	return rows.Close()
}
