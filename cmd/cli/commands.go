package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/internal/text"
)

// commands is the one list of commands, in the order of the help.
func commands(rules ruleList) []*command {
	return []*command{analyzeCommand, flowsCommand(rules), fabricCommand, routeCommand, diffCommand, showCommand, packetsCommand, extractCommand, anonymizeCommand, compareCommand, mergeCommand, liveCommand, devicesCommand, explainCommand, completionCommand(), manCommand()}
}

// command is all that is known of a command. Help and the manual are made from it.
type command struct {
	name string
	// operands is what follows the name, such as "FILE... FRAME".
	operands    string
	summary     string
	description string
	examples    []example
	// setup declares the flags, and returns what runs once they are parsed.
	setup func(*pflag.FlagSet) action
}

type example struct{ does, line string }

type action func(c *console, operands []string) error

// The exit statuses.
const (
	exitRan       = 0
	exitThreshold = 1
	exitFailed    = 2
	// killedBy plus a signal is what a shell reports of a program that the signal ended.
	killedBy = 128
)

// errThreshold says that the command ran, and found what --fail-on names.
var errThreshold = errors.New("a finding reached the --fail-on threshold")

func findCommand(rules ruleList, name string) *command {
	for _, c := range commands(rules) {
		if c.name == name {
			return c
		}
	}
	return nil
}

func commandNames() (names []string) {
	for _, c := range commands(nil) {
		names = append(names, c.name)
	}
	return names
}

// flags returns a fresh set of the command's flags, and the action that reads them.
func (cmd *command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {}
	flags.SetOutput(io.Discard)
	return flags, cmd.setup(flags)
}

func run(args []string, stdout, stderr io.Writer, extra ...*check.Rule) (status int) {
	c := newConsole(stdout, stderr)
	c.rules = withBuiltIn(extra...)
	if err := check.Validate(c.rules); err != nil {
		c.say("this program was built with a rule that cannot be used: %v", err)
		return exitFailed
	}
	if len(args) == 0 {
		writeOverview(newScreen(stderr, stderr))
		return exitFailed
	}
	defer c.scratch.remove()
	err := dispatch(c, args)
	if flushErr := c.out.Flush(); flushErr != nil && (err == nil || !errors.Is(flushErr, syscall.EPIPE)) {
		err = fmt.Errorf("cannot write the output: %w", flushErr)
	}
	switch {
	case errors.Is(err, errThreshold):
		status = exitThreshold
	case errors.Is(err, syscall.EPIPE) && c.judged:
		status = killedBy + int(syscall.SIGPIPE) // a run that was cut short must not pass
	case err != nil && !errors.Is(err, syscall.EPIPE):
		c.say("%v", err)
		status = exitFailed
	}
	if c.scratch.interrupted() {
		return killedBy + int(syscall.SIGINT)
	}
	return status
}

func dispatch(c *console, args []string) error {
	if isExtcap(args) {
		return extcap(c, args)
	}
	switch args[0] {
	case "help", "--help", "-help", "-h":
		return help(c, args[1:])
	case "version", "--version", "-version", "-V":
		fmt.Fprintln(c.out, "madcap", version())
		return nil
	}
	cmd, args, err := pickCommand(c.rules, args)
	if err != nil {
		return err
	}
	flags, act := cmd.flags()
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		writeHelp(c.screen, cmd)
		return nil
	case err != nil:
		return explainFlagError(cmd, flags, args, err)
	}
	if flags.Changed(nodeNameMap) {
		c.screen.Flags = []string{"--" + nodeNameMap, flags.Lookup(nodeNameMap).Value.String()}
	}
	if err := c.verifyFlags(flags); err != nil {
		return err
	}
	c.setClock(flags)
	c.force, _ = flags.GetBool(forceName) // most commands lack it
	c.judged = flags.Changed(failOnName)
	if c.judged {
		signal.Ignore(syscall.SIGPIPE) // the analysis goes on to its verdict
	}
	return act(c, flags.Args())
}

// pickCommand finds the command, which flags may precede. Without one it is analyze.
func pickCommand(rules ruleList, args []string) (cmd *command, rest []string, err error) {
	first := args[0]
	for i, arg := range args {
		if cmd := findCommand(rules, arg); cmd != nil && (i == 0 || !exists(arg)) {
			return cmd, slices.Concat(args[:i], args[i+1:]), nil
		}
	}
	if strings.HasPrefix(first, "-") || strings.ContainsAny(first, `./\`) || exists(first) {
		return analyzeCommand, args, nil
	}
	if near := nearest(first, append(commandNames(), "help", "version")); near != "" {
		return nil, nil, suggest(fmt.Sprintf("%q is no command and no file", first), near)
	}
	return nil, nil, fmt.Errorf("%q is no command and no file. The commands are %s", first, text.List(commandNames()))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// usage is the error of a command that lacks operands.
func usage(name, lacks string) error {
	return fmt.Errorf("%s needs %s; see madcap help %[1]s", name, lacks)
}
