package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

func (b *runner) report(out io.Writer, results []result) {
	fmt.Fprintf(out, "%s/%s, %d cores. Wall-clock times, page cache warm, output thrown away.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Fprintln(out, "Ratios compare medians. Peak is the most resident memory of any run; 1 MB is 10^6 bytes.")
	if b.packets != targetPackets {
		fmt.Fprintf(out, "The targets are set for %d packets, not %d.\n", targetPackets, b.packets)
	}

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nROW\tPACKETS\tCOMMAND\tRUNS\tMEDIAN\tRANGE\tPEAK")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%d\tmadcap %s\t%s\n", r.name, r.packets, strings.Join(r.args, " "), r.madcap.cells())
		if b.baseline != "" {
			fmt.Fprintf(table, "\t\t%s\t%s\n", b.baselineName, r.baseline.cells())
		}
		if r.peer != dd {
			fmt.Fprintf(table, "\t\t%s\t%s\n", r.peer, r.other.cells())
		}
		fmt.Fprintf(table, "\t\t%s\t%s\n", dd, r.read.cells())
	}
	fmt.Fprintln(table, "\nROW\tPEER\tMEASURED\tTARGET\tHOLDS")
	for _, r := range results {
		for _, v := range r.verdicts() {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.name, r.peer, v.figure, v.target, map[bool]string{true: "yes", false: "NO"}[v.holds])
		}
	}
	if b.baseline != "" {
		fmt.Fprintf(table, "\nROW\tWALL TIME\tCPU TIME\tPEAK\tAS A RATIO TO\n")
		for _, r := range results {
			fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.2f\t%s\n", r.name, r.madcap.median().Seconds()/r.baseline.median().Seconds(),
				median(r.madcap.cpu).Seconds()/median(r.baseline.cpu).Seconds(), float64(r.madcap.peak/r.baseline.peak), b.baselineName)
		}
	}
	_ = table.Flush()
}

func (m measurement) cells() string {
	return fmt.Sprintf("%d\t%.3f s\t%.3f-%.3f s\t%v", len(m.times), m.median().Seconds(), slices.Min(m.times).Seconds(), slices.Max(m.times).Seconds(), m.peak)
}
