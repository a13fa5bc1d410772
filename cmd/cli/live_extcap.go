package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/live/rdmadev"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/pcaps"
)

// isExtcap reports whether Wireshark is calling madcap as a capture program, as extcap(4) describes.
func isExtcap(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--extcap-interface") })
}

func extcap(c *console, args []string) error {
	flags := pflag.NewFlagSet("extcap", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true // later versions of Wireshark add some
	list, linkTypes := flags.Bool("extcap-interfaces", false, ""), flags.Bool("extcap-dlts", false, "")
	config, capture := flags.Bool("extcap-config", false, ""), flags.Bool("capture", false, "")
	name, filter := flags.String("extcap-interface", "", ""), flags.String("extcap-capture-filter", "", "")
	fifo, tap := flags.String("fifo", "", ""), flags.String("tap", "auto", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ports, err := rdmadev.List(sysfs)
	if err != nil {
		return err
	}
	const noFilter = "madcap takes no capture filter; use a display filter"
	switch {
	case *list:
		listExtcapPorts(c.out, ports)
	case *linkTypes:
		link := pcaps.LinkEthernet
		if slices.ContainsFunc(ports, func(p rdmadev.Port) bool { return p.Matches(*name) && p.LinkLayer == rdmadev.InfiniBand }) {
			link = pcaps.LinkERF
		}
		fmt.Fprintf(c.out, "dlt {number=%d}{name=%v}{display=%[2]v}\n", uint16(link), link)
	case *config:
		fmt.Fprint(c.out, "arg {number=0}{call=--tap}{display=Capture at}{type=selector}\n",
			"value {arg=0}{value=auto}{display=The device's usual place}{default=true}\n",
			"value {arg=0}{value=kernel}{display=The kernel tap}\n",
			"value {arg=0}{value=interface}{display=The network interface}\n")
	case *filter != "" && *capture:
		return errors.New(noFilter)
	case *filter != "":
		fmt.Fprintln(c.out, noFilter)
	case *capture:
		return captureForWireshark(c, *name, *fifo, *tap)
	}
	return nil
}

func listExtcapPorts(out io.Writer, ports []rdmadev.Port) {
	fmt.Fprintf(out, "extcap {version=%s}{display=madcap}\n", version())
	for _, p := range ports {
		if p.HasMADs() {
			kind := map[rdmadev.LinkLayer]string{rdmadev.InfiniBand: "InfiniBand", rdmadev.Ethernet: "RoCE"}[p.LinkLayer]
			fmt.Fprintf(out, "interface {value=%s}{display=%s management on %[1]s}\n", text.Printable(p.Name()), kind)
		}
	}
}

// captureForWireshark passes on only warnings, as Wireshark shows all of standard error as a failure.
func captureForWireshark(c *console, port, fifo, tap string) error {
	if fifo == "" {
		return errors.New("--capture needs --fifo")
	}
	args := []string{"-i", port, "-w", fifo, "--format", "ndjson"}
	if tap != "auto" {
		args = append(args, "--tap", tap)
	}
	flags, run := liveCommand.flags()
	if err := flags.Parse(args); err != nil {
		return err
	}
	return run(newConsole(io.Discard, warningsOnly{c.stderr}), nil)
}

type warningsOnly struct{ out io.Writer }

func (w warningsOnly) Write(line []byte) (int, error) {
	if !strings.HasPrefix(string(line), "madcap: warning:") {
		return len(line), nil
	}
	return w.out.Write(line)
}
