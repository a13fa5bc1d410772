// Command bench runs madcap, tshark and a plain read side by side on generated captures, and says
// whether madcap meets its targets for speed and memory. It needs tshark, dd and GNU time.
//
// The exit status is 0 if every target holds, 1 if one does not, and 2 if it could not measure.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func main() {
	held, err := run(os.Args[1:], os.Stdout, os.Stderr)
	switch {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	case !held:
		os.Exit(1)
	}
}

func run(args []string, stdout, stderr io.Writer) (held bool, err error) {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	b := runner{log: stderr, files: map[input]capture{}, slow: map[input]measurement{}}
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.StringVar(&b.dir, "dir", "", "write the captures to this `FOLDER` and leave them there (default a temporary one; all rows take 8 GB)")
	flags.StringVar(&b.madcap, "madcap", "", "measure this `PROGRAM` (default one built from the checkout)")
	against := flags.String("against", "", "also measure this `COMMIT`, or this program if it is a file, in turn with madcap")
	flags.IntVar(&b.packets, "packets", targetPackets, "packets in each capture")
	flags.IntVar(&b.runs, "runs", 21, "timed runs of madcap and dd")
	flags.IntVar(&b.tsharkRuns, "tshark-runs", 1, "timed runs of tshark; 0 leaves it out, and the targets that need it")
	chosen := flags.StringSlice("rows", names, "the rows to measure")
	if err := flags.Parse(args); err != nil {
		return false, err
	}
	if flags.NArg() > 0 {
		return false, fmt.Errorf("%q is not a flag; see --help", flags.Arg(0))
	}
	if min(b.packets, b.runs, len(*chosen)) < 1 || b.tsharkRuns < 0 {
		return false, errors.New("it takes at least one packet, one run and one row")
	}
	for _, name := range *chosen {
		if !slices.Contains(names, name) {
			return false, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(names, ", "))
		}
	}

	scratch, err := os.MkdirTemp("", "madcap-bench-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	if b.dir == "" {
		b.dir = scratch
	}
	if b.madcap == "" {
		b.madcap = filepath.Join(scratch, "madcap")
		if err := build(testenv.ModuleDir(), b.madcap, stderr); err != nil {
			return false, err
		}
	}
	b.baseline, b.baselineName = *against, filepath.Base(*against)
	if _, err := os.Stat(*against); *against != "" && err != nil {
		b.baseline = filepath.Join(scratch, "baseline")
		if err := buildCommit(*against, b.baseline, stderr); err != nil {
			return false, err
		}
	}

	var results []result
	for _, name := range *chosen {
		var r result
		if r, err = b.measure(rows[slices.Index(names, name)]); err != nil {
			break
		}
		results = append(results, r)
	}
	if len(results) > 0 {
		b.report(stdout, results)
	}
	return !slices.ContainsFunc(results, func(r result) bool { return !r.holds() }), err
}

func buildCommit(commit, path string, stderr io.Writer) error {
	source := path + "-source"
	for _, args := range [][]string{
		{"clone", "--quiet", "--shared", "--no-checkout", testenv.ModuleDir(), source},
		{"-C", source, "checkout", "--quiet", "--detach", commit},
	} {
		if said, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot check out %s: %w\n%s", commit, err, said)
		}
	}
	return build(source, path, stderr)
}

// build makes the program as a release does.
func build(source, path string, stderr io.Writer) error {
	cmd := exec.Command("go", "build", "-trimpath", "-pgo=auto", "-o", path, "./cmd/madcap")
	cmd.Dir, cmd.Env, cmd.Stderr = source, append(os.Environ(), "CGO_ENABLED=0"), stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("cannot build madcap: %w", err)
	}
	return nil
}
