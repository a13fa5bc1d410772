package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/madcap/madcap/internal/dev/bench/load"
)

// runner measures rows. It writes each capture once, and runs tshark on it for one row only.
type runner struct {
	dir, madcap               string
	baseline, baselineName    string
	packets, runs, tsharkRuns int
	log                       io.Writer

	files map[input]capture
	slow  map[input]measurement
}

type capture struct {
	path    string
	packets int
}

type result struct {
	row
	packets int
	// read is dd, which every row runs.
	madcap, read, other, baseline measurement
}

func (r result) verdicts() (list []verdict) {
	for _, judge := range r.targets {
		list = append(list, judge(r.madcap, r.other))
	}
	return list
}

func (r result) holds() bool {
	return !slices.ContainsFunc(r.verdicts(), func(v verdict) bool { return !v.holds })
}

func (b *runner) measure(row row) (result, error) {
	file, err := b.capture(row.input)
	if err != nil {
		return result{}, err
	}
	if row.peer == tshark && b.tsharkRuns == 0 {
		row.peer, row.targets = dd, row.targets[1:] // the first is the ratio to tshark
	}
	r := result{row: row, packets: file.packets}
	var second []string
	if slices.Equal(row.args, comparison) {
		lossy, err := b.capture(input{row.load.Lacking(100), row.scale})
		if err != nil {
			return r, err
		}
		second = []string{lossy.path}
	}
	madcapOn := func(c capture) []string { return slices.Concat([]string{b.madcap}, row.args, []string{c.path}, second) }
	quick := []contender{
		{&r.read, []string{"dd", "if=" + file.path, "of=" + os.DevNull, "bs=256K"}},
		{&r.madcap, madcapOn(file)},
	}
	if b.baseline != "" {
		quick = append(quick, contender{&r.baseline, slices.Concat([]string{b.baseline}, row.args, []string{file.path}, second)})
	}
	if row.peer == tenth {
		small, err := b.capture(input{row.load, 1})
		if err != nil {
			return r, err
		}
		quick = append(quick, contender{&r.other, madcapOn(small)})
	}

	if row.peer == analysis {
		quick = append(quick, contender{&r.other, slices.Concat([]string{b.madcap}, analyze, []string{file.path})})
	}
	runs := b.runs
	if row.load == load.Mesh || row.load == load.Refused || row.load == load.Reassign || second != nil {
		runs = min(runs, 3) // each takes seconds
	}

	fmt.Fprintln(b.log, "measuring", row.name)
	if err := takeTurns(quick, runs); err != nil {
		return r, err
	}
	switch row.peer {
	case dd:
		r.other = r.read
	case tshark:
		r.other, err = b.tshark(row.input)
	}
	return r, err
}

type contender struct {
	*measurement
	command []string
}

// takeTurns lets a slow spell of the machine hit all commands alike. A first round, which does not
// count, fills the page cache. The order flips each round, so that none always follows the same one.
func takeTurns(contenders []contender, runs int) error {
	for round := range runs + 1 {
		for _, c := range contenders {
			if round == 0 {
				c.measurement = new(measurement)
			}
			if err := c.add(c.command...); err != nil {
				return err
			}
		}
		slices.Reverse(contenders)
	}
	return nil
}

func (b *runner) tshark(in input) (measurement, error) {
	m := b.slow[in]
	if len(m.times) == 0 {
		// This loads tshark's libraries, at far less cost than a round that does not count.
		if err := new(measurement).add("tshark", "-n", "-r", b.files[in].path, "-c", "1"); err != nil {
			return m, err
		}
	}
	for len(m.times) < b.tsharkRuns {
		if err := m.add("tshark", "-n", "-r", b.files[in].path, "-Y", "infiniband.mad", "-T", "fields",
			"-e", "frame.number", "-e", "infiniband.mad.transactionid", "-e", "infiniband.mad.attributeid"); err != nil {
			return m, err
		}
	}
	b.slow[in] = m
	return m, nil
}

func (b *runner) capture(in input) (capture, error) {
	c, written := b.files[in]
	if written {
		return c, nil
	}
	packets := b.packets
	if in.scale > 1 {
		// A load is rounded up, so only a multiple of what was written is as large as it says.
		single, err := b.capture(input{in.load, 1})
		if err != nil {
			return c, err
		}
		packets = single.packets * in.scale
	}
	c.path = filepath.Join(b.dir, fmt.Sprintf("%s-%d.pcap", in.load.Name, packets))
	fmt.Fprintln(b.log, "writing", c.path)
	if err := os.MkdirAll(b.dir, 0o777); err != nil {
		return c, err
	}
	file, err := os.Create(c.path)
	if err != nil {
		return c, err
	}
	c.packets, err = in.load.Write(file, packets)
	b.files[in] = c
	// Without Sync, the kernel would be writing the file out during the runs.
	return c, errors.Join(err, file.Sync(), file.Close())
}
