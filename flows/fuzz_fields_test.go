package flows_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"hash/crc32"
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
	"github.com/madcap/madcap/flows/rules"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/report/detail"
	"github.com/madcap/madcap/internal/report/dot"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/report/html"
	"github.com/madcap/madcap/internal/report/record"
	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/pcaps"
)

// excerptLen keeps an input quick, and is enough for a table with its request or a few retries.
const excerptLen = 16

// excerpts returns the frames around the first MAD of each sort in the small samples, and around the first
// finding of each rule. Excerpts taken at random would nearly all be of sweeps.
func excerpts(f *testing.F) (list [][]pcaps.Frame) {
	type madSort struct {
		class     decode.Class
		method    decode.Method
		attribute decode.Attribute
	}
	met := map[any]bool{}
	for _, path := range testenv.Samples(f) {
		if info, err := os.Stat(path); err != nil || info.Size() > 32<<10 {
			continue
		}
		frames := load(f, path)
		take := func(sort any, first pcaps.FrameNumber) {
			const before = 2
			if from := max(0, int(first)-1-before); !met[sort] {
				met[sort] = true
				list = append(list, frames[from:min(len(frames), from+excerptLen)])
			}
		}
		a := analyze(frames, flows.Options{OnFrame: func(step *flow.Step) {
			if mad := &step.Packet.MAD; step.Packet.Content == decode.ContentMAD {
				take(madSort{mad.Class, mad.Method, mad.Attribute}, step.Frame)
			}
		}})
		for _, finding := range a.Findings() {
			if len(finding.Frames) > 0 {
				take(finding.Rule, finding.Frames[0])
			}
		}
	}
	if list == nil {
		f.Fatal("no samples")
	}
	return list
}

// mutate reads edits of four bytes: what to do, to which frame, where in its MAD, and with what value.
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
			setByte(&p, &frames[i], at%headersLen, value)
		case 4:
			// A whole transaction changes, so that its frames still belong together.
			p.Decode(&frames[i])
			tid := p.MAD.TID
			for j := range frames {
				if p.Decode(&frames[j]); p.MAD.TID == tid {
					setByte(&p, &frames[j], steering[at%len(steering)], value)
				}
			}
		default:
			setByte(&p, &frames[i], at, value)
		}
	}
	return frames
}

// steering lists the bytes of a MAD that decide how the rest is read: class, version, method, status, attribute,
// modifier, RMPP type and flags, and the SA's AttributeOffset.
var steering = []int{1, 2, 3, 4, 5, 16, 17, 23, 25, 26, 45}

// headersLen takes in the MAD header and that of any class.
const headersLen = 64

// setByte changes a copy of a frame's payload. It corrects the ICRC, or the trackers would not believe the frame.
func setByte(p *decode.Packet, f *pcaps.Frame, at int, value byte) {
	f.Data = slices.Clone(f.Data)
	if p.Decode(f); at < len(p.Payload) {
		p.Payload[at] = value
		p.Seal()
	}
}

// fuzzedReports analyze frames as a command does, and write its report. While fuzzing, each input gets one of them,
// by their shares of reportShares. The costly ones are rare, and the rest of the inputs is only analyzed.
var fuzzedReports = []struct {
	share uint32
	write func(*testing.T, []pcaps.Frame) error
}{
	{16, writeFindings}, {16, writeRecords}, {8, writeSubnet}, {8, writeFlows}, {8, writePackets}, {16, writeDetails}, {2, writePage},
	{32, func(t *testing.T, frames []pcaps.Frame) error {
		analyzeAndCheck(t, frames, 0)
		return nil
	}},
}

const reportShares = 1024

func nowhere() *terminal.Screen {
	return &terminal.Screen{Out: io.Discard, Width: terminal.DefaultWidth}
}

func writeFindings(_ *testing.T, frames []pcaps.Frame) error {
	a := analyze(frames, flows.Options{})
	nowhere().Analysis(a.Summary(), a.Findings())
	return nil
}

func writeRecords(_ *testing.T, frames []pcaps.Frame) error {
	a := analyze(frames, flows.Options{})
	analysis := record.NewAnalysis(a.Summary(), a.Findings())
	return cmp.Or(record.WriteJSON(io.Discard, analysis), analysis.WriteCSV(io.Discard))
}

func writeSubnet(_ *testing.T, frames []pcaps.Frame) error {
	subnet := report.NewSubnet(analyze(frames, flows.Options{}).Fabric(), 0, 0)
	nowhere().Subnet(subnet, 0, false)
	return cmp.Or(record.WriteJSON(io.Discard, record.NewFabric(subnet)), dot.Write(io.Discard, subnet))
}

func writeFlows(t *testing.T, frames []pcaps.Frame) error {
	var maker flowlist.Maker
	var encoder record.FlowEncoder
	overview := flowlist.NewOverview(flowlist.ByFrame, false)
	a := analyze(frames, flows.Options{OnFlow: func(f *flow.Flow) {
		row := maker.Row(f)
		overview.Add(row)
		if line := encoder.Line(row); !json.Valid(line) {
			t.Errorf("this is no JSON: %s", line)
		}
	}})
	nowhere().Flows(overview.Sections(), true, a.Summary().Duration)
	return nil
}

func writePackets(_ *testing.T, frames []pcaps.Frame) error {
	screen, list := nowhere(), record.NewListWriter(io.Discard, "packets")
	analyze(frames, flows.Options{OnFrame: func(step *flow.Step) {
		screen.Packet(step)
		list.AddRecord(record.NewPacket(step, fields.Layers(step, false)))
	}})
	return list.Close()
}

func writeDetails(_ *testing.T, frames []pcaps.Frame) (err error) {
	findings := analyze(frames, flows.Options{}).Findings()
	builders, shown := map[flow.ID]*detail.Builder{}, map[flow.Kind]bool{}
	analyze(frames, flows.Options{
		OnFrame: func(step *flow.Step) {
			for _, m := range step.Flows {
				if builders[m.ID] == nil {
					builders[m.ID] = &detail.Builder{Findings: findings}
				}
				builders[m.ID].Add(step, m)
			}
		},
		OnFlow: func(f *flow.Flow) {
			if b := builders[f.ID]; b != nil && !shown[f.ID.Kind] {
				shown[f.ID.Kind] = true
				b.End(f)
				nowhere().Detail(b.Report(), nil)
				err = cmp.Or(err, record.WriteJSON(io.Discard, record.NewDetail(b.Report(), nil, nil)))
			}
		},
	})
	return err
}

func writePage(_ *testing.T, frames []pcaps.Frame) error {
	var page html.Builder
	a := analyze(frames, flows.Options{OnFlow: page.Consider})
	page.SetAnalysis(html.Analysis{
		Files: []html.File{{Path: "a.pcap", Name: "a.pcap"}}, Rules: rules.All(), Summary: a.Summary(), Findings: a.Findings(), Fabric: a.Fabric(),
	})
	for page.StartReading() {
		analyze(frames, flows.Options{OnFrame: page.AddFrame, OnFlow: page.EndFlow})
	}
	return page.Write(io.Discard, "test")
}

func writeAllReports(t *testing.T, frames []pcaps.Frame) {
	for _, r := range fuzzedReports {
		if err := r.write(t, frames); err != nil {
			t.Error(err)
		}
	}
}

// FuzzAnalyzer changes fields in an excerpt of a sample, analyzes it, and writes the reports. An input means
// something else once the samples change, so keep what it finds as a capture in testdata/fuzzed.
func FuzzAnalyzer(f *testing.F) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	list, random := excerpts(f), rand.New(rand.NewPCG(1, 1))
	for i := range list {
		f.Add(uint16(i), randomBytes(random, 8<<(i%3)))
	}
	fuzzing := flag.Lookup("test.fuzz").Value.String() != ""
	f.Fuzz(func(t *testing.T, excerpt uint16, edits []byte) {
		frames := mutate(list[int(excerpt)%len(list)], edits[:min(len(edits), 64)])
		if !fuzzing {
			writeAllReports(t, frames)
			return
		}
		// A checksum draws the lot. An argument would be inherited, and the costly reports would take over the corpus.
		lot := crc32.Update(uint32(excerpt), crc32.IEEETable, edits) % reportShares
		for _, r := range fuzzedReports {
			if lot < r.share {
				if err := r.write(t, frames); err != nil {
					t.Error(err)
				}
				return
			}
			lot -= r.share
		}
		checkWords(t, analyze(frames, flows.Options{}).Findings())
	})
}

func TestWhatFuzzingFound(t *testing.T) {
	paths, _ := filepath.Glob("testdata/fuzzed/*")
	if paths == nil {
		t.Fatal("no captures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			frames := load(t, path)
			writeAllReports(t, frames)
			// A result that depends on the order of a map shows only now and then.
			for range 50 {
				analyzeAndCheck(t, frames, 0)
			}
		})
	}
}
