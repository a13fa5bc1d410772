package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// megabytes counts millions of bytes.
type megabytes float64

func (m megabytes) String() string { return fmt.Sprintf("%.1f MB", float64(m)) }

// measurement is the runs of one command.
type measurement struct {
	times []time.Duration
	// cpu is user and system time together.
	cpu  []time.Duration
	peak megabytes
}

// add runs the command once more, with its output thrown away.
//
// GNU time reads the peak memory. A child of this process would not do: Linux starts a child's
// ru_maxrss at the size of the process that called exec, and time is only about 1 MB.
func (m *measurement) add(command ...string) error {
	var stderr bytes.Buffer
	cmd := exec.Command("time", append([]string{"-f", `\n%M`}, command...)...)
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	said := strings.TrimSpace(stderr.String())
	if err != nil {
		return fmt.Errorf("%s, run by GNU time: %w\n%s", strings.Join(command, " "), err, said)
	}
	kib, err := strconv.Atoi(said[strings.LastIndex(said, "\n")+1:])
	m.times, m.peak = append(m.times, took), max(m.peak, megabytes(kib)*1024/1e6)
	m.cpu = append(m.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return err
}

func (m measurement) median() time.Duration { return median(m.times) }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
