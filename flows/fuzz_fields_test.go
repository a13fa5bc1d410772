package flows_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/dot"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/pcaps"
)

// excerptLen keeps an input quick, and is enough for a table with its request or a few retries.
const excerptLen = 24

// smallSamples returns the frames of the samples that are quick to read.
func smallSamples(f *testing.F) (samples [][]pcaps.Frame) {
	paths, _ := filepath.Glob(filepath.Join(testenv.ModuleDir(), "pcaps", "samples", "*.pcap*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() < 32<<10 {
			if frames := load(f, path); len(frames) > 0 {
				samples = append(samples, frames)
			}
		}
	}
	if samples == nil {
		f.Fatal("no samples")
	}
	return samples
}

// mutate reads edits of four bytes: what to do, to which frame, where in its MAD, and with what value.
// It corrects the ICRC, or the trackers would not believe the frame.
func mutate(frames []pcaps.Frame, edits []byte) []pcaps.Frame {
	frames = slices.Clone(frames)
	var p decode.Packet
	for edit := range slices.Chunk(edits[:len(edits)&^3], 4) {
		i, at, value := int(edit[1])%len(frames), int(edit[2]), edit[3]
		switch edit[0] % 8 {
		case 0:
			frames = slices.Insert(frames, at%(len(frames)+1), frames[i])
		case 1:
			for j := i; j < len(frames); j++ {
				frames[j].Time = frames[j].Time.Add(time.Duration(int8(value)) * time.Millisecond << (at % 16))
			}
		case 2:
			frames[i].Data = frames[i].Data[:max(0, len(frames[i].Data)-at)]
		case 3:
			at %= 64 // the headers
			fallthrough
		default:
			frames[i].Data = slices.Clone(frames[i].Data)
			if p.Decode(&frames[i]); at < len(p.Payload) {
				p.Payload[at] = value
				p.Seal()
			}
		}
	}
	return frames
}

var fuzzedReports = []func(*flows.Analyzer, []flow.Finding) error{
	func(a *flows.Analyzer, findings []flow.Finding) error {
		(&terminal.Screen{Out: io.Discard, Width: terminal.DefaultWidth}).Analysis(a.Summary(), findings)
		return nil
	},
	func(a *flows.Analyzer, _ []flow.Finding) error {
		(&terminal.Screen{Out: io.Discard, Width: terminal.DefaultWidth}).Subnet(report.NewSubnet(a.Fabric(), 0, 0), 0, false)
		return nil
	},
	func(a *flows.Analyzer, findings []flow.Finding) error {
		return record.WriteJSON(io.Discard, record.NewAnalysis(a.Summary(), findings))
	},
	func(a *flows.Analyzer, findings []flow.Finding) error {
		return record.NewAnalysis(a.Summary(), findings).WriteCSV(io.Discard)
	},
	func(a *flows.Analyzer, _ []flow.Finding) error {
		return record.WriteJSON(io.Discard, record.NewFabric(report.NewSubnet(a.Fabric(), 0, 0)))
	},
	func(a *flows.Analyzer, _ []flow.Finding) error {
		return dot.Write(io.Discard, report.NewSubnet(a.Fabric(), 0, 0))
	},
}

// FuzzAnalyzer changes fields in an excerpt of a sample, analyzes it, and writes one of the reports.
func FuzzAnalyzer(f *testing.F) {
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	samples, random := smallSamples(f), rand.New(rand.NewPCG(1, 1))
	for i := range samples {
		f.Add(uint8(i), uint16(0), uint8(i), randomBytes(random, 8))
		f.Add(uint8(i), uint16(random.Uint32()), uint8(i+1), randomBytes(random, 32))
	}
	f.Fuzz(func(t *testing.T, sample uint8, from uint16, format uint8, edits []byte) {
		frames := samples[int(sample)%len(samples)]
		frames = frames[int(from)%max(1, len(frames)-excerptLen):]
		frames = mutate(frames[:min(len(frames), excerptLen)], edits[:min(len(edits), 128)])
		if err := fuzzedReports[int(format)%len(fuzzedReports)](analyzeAndCheck(t, frames, 0)); err != nil {
			t.Error(err)
		}
	})
}
