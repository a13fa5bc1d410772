package extract

import (
	"cmp"
	"io"
	"slices"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/extract/anonymize"
	"github.com/madcap/madcap/internal/replay"
	"github.com/madcap/madcap/pcaps"
)

// Anonymized says how an anonymous copy turned out.
type Anonymized struct {
	// Unsafe counts the Frames that kept only their headers.
	Frames, Unsafe int
	// Changed lists the findings that only one of the two has, or that they count differently.
	Changed []flow.FindingID
}

// Anonymous writes the whole capture as pcapng, with stand-ins from a table. It analyzes the copy too.
func Anonymous(out io.Writer, capture *replay.Capture, table *anonymize.Table) (Anonymized, error) {
	anonymizer := anonymize.New(table)
	if _, err := capture.Analyze(flows.Options{OnFrame: anonymizer.Survey}); err != nil {
		return Anonymized{}, err
	}

	var result Anonymized
	var failed error
	var carriedDrops uint64
	w, copied := pcaps.NewWriter(out), flows.New(flows.Options{Rules: capture.Rules})
	defer copied.Close()
	original, err := capture.Analyze(flows.Options{OnFrame: func(step *flow.Step) {
		if failed != nil {
			return
		}
		frame, err := anonymizer.Copy(step)
		written := forWireshark(&frame)
		failed = cmp.Or(err, w.Write(written))
		copied.Add(written)
		carriedDrops += frame.Dropped + uint64(step.Packet.Dropped)
		result.Frames++
	}})
	if err := cmp.Or(err, failed); err != nil {
		return result, err
	}
	if dropped := original.Summary().Dropped; dropped > carriedDrops {
		failed = w.WriteDropped(dropped - carriedDrops)
		copied.AddDropped(dropped - carriedDrops)
	}
	copied.Close()
	result.Unsafe, result.Changed = anonymizer.Unsafe, changed(original.Findings(), copied.Findings())
	return result, cmp.Or(failed, w.Flush())
}

func changed(before, after []flow.Finding) (ids []flow.FindingID) {
	type outline struct {
		id       flow.FindingID
		severity flow.Severity
		count    int
	}
	balance := map[outline]int{}
	for _, f := range before {
		if f.Rule != "capture-damaged" { // which is of the file, and was warned of
			balance[outline{f.ID, f.Severity, f.Count}]++
		}
	}
	for _, f := range after {
		balance[outline{f.ID, f.Severity, f.Count}]--
	}
	for o, n := range balance {
		if n != 0 {
			ids = append(ids, o.id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
