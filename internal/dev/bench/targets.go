package main

import (
	"fmt"

	"github.com/madcap/madcap/internal/dev/bench/load"
)

// targetPackets is the size of capture that the targets are set for.
const targetPackets = 1_000_000

// usualPeak is the memory that traffic with answers must stay under.
const usualPeak megabytes = 64

// input is a load at a multiple of the packet count.
type input struct {
	load  *load.Load
	scale int
}

// peer is what madcap is compared with.
type peer string

const (
	tshark peer = "tshark"
	dd     peer = "dd"
	// tenth is the same madcap command on a tenth of the packets.
	tenth peer = "madcap on a tenth"
	// analysis is madcap analyze on the same capture.
	analysis peer = "madcap analyze"
)

type row struct {
	name string
	input
	args    []string
	peer    peer
	targets []target
}

var (
	analyze = []string{"analyze"}
	ndjson  = []string{"flows", "--format", "ndjson"}
	// comparison gets a second capture, which lacks one frame in a hundred.
	comparison  = []string{"compare"}
	threeFields = []string{"packets", "-e", "frame", "-e", "mad.tid", "-e", "mad.attribute"}

	rows = []row{
		{"sweep", input{load.Sweep, 1}, analyze, tshark, []target{timesAsFast(150), peakUnder(usualPeak)}},
		{"storm", input{load.Storm, 1}, analyze, tshark, []target{timesAsFast(150), peakUnder(usualPeak)}},
		{"sweep-ndjson", input{load.Sweep, 1}, ndjson, tshark, []target{timesAsFast(25), peakUnder(usualPeak)}},
		{"storm-ndjson", input{load.Storm, 1}, ndjson, tshark, []target{timesAsFast(25), peakUnder(usualPeak)}},
		{"bulk", input{load.Bulk, 1}, analyze, dd, []target{timesTheTime(1.6), peakUnder(usualPeak)}},
		{"sweep-10x", input{load.Sweep, 10}, analyze, tenth, []target{timesTheTime(11), timesTheMemory(1.2)}},
		{"silence", input{load.Silence, 1}, analyze, dd, []target{peakUnder(512)}},
		{"paths", input{load.Paths, 1}, analyze, tshark, []target{timesAsFast(75), peakUnder(128)}},
		{"sweep-fields", input{load.Sweep, 1}, threeFields, tshark, []target{timesAsFast(30), peakUnder(usualPeak)}},
		{"mesh", input{load.Mesh, 1}, analyze, dd, []target{peakUnder(512)}},
		{"refused", input{load.Refused, 1}, analyze, dd, []target{peakUnder(512)}},
		{"compare", input{load.Sweep, 1}, comparison, dd, []target{peakUnder(256)}},
		{"reassign-html", input{load.Reassign, 1}, []string{"analyze", "--format", "html"}, analysis, []target{timesTheTime(3)}},
		{"reassign-fabric", input{load.Reassign, 1}, []string{"fabric", "--all"}, analysis, []target{timesTheTime(3)}},
		{"reassign-extract", input{load.Reassign, 1}, []string{"extract", "-w", "-"}, analysis, []target{timesTheTime(3)}},
	}
)

// verdict is how a measured figure stands to its target.
type verdict struct {
	figure, target string
	holds          bool
}

type target func(madcap, peer measurement) verdict

func timesAsFast(least float64) target {
	return func(madcap, peer measurement) verdict {
		ratio := peer.median().Seconds() / madcap.median().Seconds()
		return verdict{fmt.Sprintf("%.1f times as fast", ratio), fmt.Sprint("at least ", least), ratio >= least}
	}
}

func timesTheTime(most float64) target {
	return func(madcap, peer measurement) verdict {
		return atMost(most, madcap.median().Seconds()/peer.median().Seconds(), "time")
	}
}

func timesTheMemory(most float64) target {
	return func(madcap, peer measurement) verdict { return atMost(most, float64(madcap.peak/peer.peak), "memory") }
}

func atMost(most, ratio float64, of string) verdict {
	return verdict{fmt.Sprintf("%.2f times the %s", ratio, of), fmt.Sprint("at most ", most), ratio <= most}
}

func peakUnder(limit megabytes) target {
	return func(madcap, _ measurement) verdict {
		return verdict{fmt.Sprint(madcap.peak, " at peak"), fmt.Sprintf("under %g MB", float64(limit)), madcap.peak < limit}
	}
}
