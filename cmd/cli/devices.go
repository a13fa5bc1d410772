package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

var devicesCommand = &command{
	name:        "devices",
	summary:     "List this host's RDMA devices",
	description: "Lists each port of each RDMA device with its network interface, link layer and state, and the command that captures it.",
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
			list := newDeviceList(ports)
			switch {
			case *format != formatTable:
				return writeResult(c, *format, list)
			case len(ports) == 0:
				c.say("this host has no RDMA device. madcap live -i INTERFACE needs none; for soft-RoCE: sudo rdma link add rxe0 type rxe netdev INTERFACE")
				return nil
			}
			c.screen.Table(list.table())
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
}

func newDeviceList(ports []rdmadev.Port) deviceList {
	portCounts := make(map[string]int)
	for _, p := range ports {
		portCounts[p.Device]++
	}
	list := deviceList{record.Schema, []devicePort{}}
	for _, p := range ports {
		var capture string
		switch {
		case p.LinkLayer == rdmadev.InfiniBand:
			capture = fmt.Sprintf("ibdump -d %s -i %d", p.Device, p.Number)
		case p.IWARP || p.Interface == "":
		case portCounts[p.Device] > 1:
			capture = "madcap live -i " + p.String()
		default:
			capture = "madcap live -i " + p.Device
		}
		list.Devices = append(list.Devices, devicePort{p.Device, p.Number, p.Interface, p.LinkLayer, p.State, capture})
	}
	return list
}

func (l deviceList) table() *flow.Table {
	table := &flow.Table{Columns: []string{"DEVICE", "PORT", "INTERFACE", "LINK LAYER", "STATE", "CAPTURE WITH"}}
	for _, p := range l.Devices {
		table.Rows = append(table.Rows, []string{
			text.Printable(p.Device), strconv.Itoa(p.Port), text.Printable(cmp.Or(p.Interface, "-")),
			string(p.LinkLayer), string(p.State), text.Printable(cmp.Or(p.Command, "-")),
		})
	}
	return table
}

func (l deviceList) WriteNDJSON(w io.Writer) error {
	return record.WriteLines(w, "device", l.Devices...)
}

func (l deviceList) WriteCSV(w io.Writer) error {
	rows := record.NewCSVWriter(w, "device", "port", "interface", "link_layer", "state", "command")
	for _, p := range l.Devices {
		rows.Add(p.Device, strconv.Itoa(p.Port), p.Interface, string(p.LinkLayer), string(p.State), p.Command)
	}
	return rows.Close()
}
