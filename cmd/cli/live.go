package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/live"
	"github.com/madcap/madcap/internal/live/metrics"
	"github.com/madcap/madcap/pcaps"
)

var liveCommand = &command{
	name:     "live",
	operands: "[-]",
	summary:  "Watch flows and findings as they happen",
	description: "Captures on a Linux host, or with - follows a capture on standard input. It reads the MADs of InfiniBand and RoCE adapters " +
		"inside the kernel, and captures soft-RoCE on its interface. Without -i it watches every RDMA device. " +
		"It gives a line for each flow, and each finding once; what would flood the screen is counted. " +
		"Ctrl-C, SIGTERM, SIGHUP or --duration ends it with the open flows and a summary. Capturing needs root.",
	examples: []example{
		{"Watch every RDMA port of this host", "sudo madcap live"},
		{"Watch one port", "sudo madcap live -i mlx5_0:1"},
		{"Keep the last gigabyte too", "sudo madcap live -w run.pcapng --rotate-size 100M --rotate-count 10"},
		{"Follow another host", "ssh HOST tcpdump -i eth0 -U -w - udp port 4791 | madcap live -"},
		{"Serve Prometheus metrics on loopback", "sudo madcap live --metrics 9791"},
	},
	setup: func(flags *pflag.FlagSet) action {
		o := &liveOptions{flags: flags}
		flags.StringVarP(&o.device, "interface", "i", "", "capture on this `DEVICE`: an RDMA device, DEVICE:PORT, a network interface, or any")
		choiceFlag(flags, &o.tap, "tap", "`WHERE` to capture, if not in the device's usual place", tapKernel, tapInterface)
		flags.BoolVar(&o.noData, "no-data", false, "drop data packets in the kernel, instead of keeping their headers")
		flags.BoolVar(&o.promiscuous, "promiscuous", false, "also take frames for other hosts, as on a mirror port")
		valueFlag(flags, &o.buffer, "buffer", "the `SIZE` of the kernel's buffer (default 32M)", parseBufferSize)
		flags.StringVarP(&o.file, "write", "w", "", "also save the frames to this pcapng `FILE`, as they are: keys are not zeroed")
		valueFlag(flags, &o.rotation.Size, "rotate-size", "start a new file at this `SIZE`, such as 100M", parseSize)
		valueFlag(flags, &o.rotation.Count, "rotate-count", "keep only the newest `N` files", parseFileCount)
		valueFlag(flags, &o.duration, "duration", "stop after this `TIME`, such as 90s or 10m", parseRunTime)
		valueFlag(flags, &o.metrics, "metrics", "serve Prometheus metrics at this `ADDRESS`; a bare port is on loopback", metrics.ParseAddress)
		o.format, o.failOn, o.all, o.names = formatFlag(flags, formatNDJSON), failOnFlag(flags), allFlag(flags), nodeNamesFlag(flags)
		timeFlag(flags)
		return o.run
	},
}

type liveOptions struct {
	flags               *pflag.FlagSet
	device              string
	tap                 tapChoice
	noData, promiscuous bool
	buffer              int
	file                string
	rotation            pcaps.Rotation
	duration            time.Duration
	metrics             metrics.Address
	format              *format
	failOn              *threshold
	all                 *bool
	names               *nodeNames
}

func (o *liveOptions) run(c *console, operands []string) error {
	piped, err := o.check(c, operands)
	if err != nil {
		return err
	}
	capture := &live.Capture{Names: *o.names, Rules: c.rules, Mute: o.failOn.Mute, Clock: &c.screen.Clock}
	var started []string
	if !piped {
		opened, err := o.openSource(capture)
		if err != nil {
			return err
		}
		defer opened.Close()
		for _, warning := range opened.warnings {
			started = append(started, "warning: "+warning)
		}
		started = append(started, "capturing on "+opened.where)
	}
	var m *metrics.Metrics
	if o.metrics != "" {
		m = metrics.New(c.rules)
		url, stop, err := m.Serve(o.metrics)
		if err != nil {
			return err
		}
		defer stop()
		capture.Observers, started = append(capture.Observers, m), append(started, "metrics are at "+url)
	}
	// The file comes last, so that a run which cannot start does not replace an older capture.
	// Whether a pipe works shows only at its first frame.
	create := func() (*pcaps.FileWriter, error) { return pcaps.Create(o.file, o.rotation) }
	if piped && (exists(o.file) || o.rotation.Count > 0) {
		capture.CreateFile = create
	} else if o.file != "" {
		if capture.File, err = create(); err != nil {
			return err
		}
	}
	ctx, cancel := o.untilStopped()
	defer cancel()
	if piped {
		capture.Source = live.Follow(func() (*pcaps.Reader, error) { return pcaps.Open("-") })
	}
	capture.Queue = live.NewQueue(ctx, c.stdout, c.stderr, patience(piped))
	if m != nil {
		m.WatchOutput(capture.Queue.Dropped)
	}
	findings, err := o.report(ctx, c, capture, started)
	return o.failOn.check(findings, err)
}

// report runs the capture, with all of the console's output going through its queue.
func (o *liveOptions) report(ctx context.Context, c *console, capture *live.Capture, started []string) ([]flow.Finding, error) {
	_, piped := capture.Source.(*live.Stream)
	status, stderr := statusLine(c, piped), c.stderr
	c.out.Reset(capture.Queue.Results())
	c.stderr = capture.Queue.Messages()
	defer func() {
		c.out.Reset(c.stdout)
		c.stderr = stderr
	}()
	if status != nil {
		status.Out = c.stderr
	}
	for _, message := range started {
		c.say("%s", message)
	}
	capture.Output, c.screen.PortName = o.output(c, status), capture.PortName
	findings, err := capture.Run(ctx)
	status.Erase()
	return findings, cmp.Or(err, capture.Queue.Close())
}

// patience is as great as the source's: a pipe can be held up a little, and a file for good.
func patience(piped bool) live.Patience {
	if !piped {
		return live.DropAtOnce
	}
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		return live.WaitUntilStopped
	}
	return live.WaitForSlowReader
}

// check refuses what does not go together, and reports whether the frames come from standard input.
func (o *liveOptions) check(c *console, operands []string) (piped bool, err error) {
	for _, operand := range operands {
		if operand != "-" && exists(operand) {
			return false, fmt.Errorf("live reads no file but standard input; use madcap analyze %s", operand)
		} else if operand != "-" {
			return false, fmt.Errorf("live takes no operand but -; for a device use -i %s", operand)
		}
	}
	switch {
	case o.file == "-":
		return false, errors.New("standard output carries the results: give -w a file")
	case o.file == "" && o.rotation != pcaps.Rotation{}:
		return false, errors.New("--rotate-size and --rotate-count need -w FILE")
	case o.rotation.Count > 0 && o.rotation.Size == 0:
		return false, errors.New("--rotate-count needs --rotate-size")
	case o.tap == tapKernel && o.promiscuous:
		return false, errors.New("--promiscuous is for an interface, and does not go with --tap kernel")
	case len(operands) == 0:
		if o.file != "" && o.rotation.Size == 0 {
			c.screen.Files = []string{o.file}
		}
		return false, nil
	}
	for _, name := range []string{"interface", "tap", "no-data", "promiscuous", "buffer"} {
		if o.flags.Changed(name) {
			return false, fmt.Errorf("--%s is for capturing on this host, and does not go with -", name)
		}
	}
	if isTerminal(os.Stdin) {
		return false, errors.New("standard input is a terminal: pipe a capture into it, or name a device with -i")
	}
	return true, c.checkNotInput(o.file, operands)
}

// stopSignals leaves SIGHUP ignored under nohup.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// untilStopped lasts until a signal or the end of --duration. After that a signal kills, in case the
// file is blocked.
func (o *liveOptions) untilStopped() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	if o.duration > 0 {
		time.AfterFunc(o.duration, stop)
	}
	// timeout(1) signals its child and then its whole group, so the second must not count.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

func (o *liveOptions) output(c *console, status *live.StatusLine) live.Output {
	say := func(message string) { c.say("%s", message) }
	if *o.format == formatNDJSON {
		return &live.NDJSON{Out: c.out, Say: say}
	}
	c.screen.All = *o.all
	return &live.Text{Screen: c.screen, FlushScreen: c.out.Flush, Say: say, Status: status, Wrap: c.watched}
}

// statusLine is nil unless both outputs go to a terminal.
func statusLine(c *console, piped bool) *live.StatusLine {
	if !c.watched || !isTerminal(c.stderr) {
		return nil
	}
	terminal := int(c.stderr.(*os.File).Fd())
	return &live.StatusLine{AwaitFrame: piped, Width: func() int {
		width, _, _ := term.GetSize(terminal)
		return cmp.Or(max(width, 0), c.screen.Width)
	}}
}
