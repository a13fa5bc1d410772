package replay

import (
	"os"
	"slices"

	"github.com/madcap/madcap/flows/merge"
	"github.com/madcap/madcap/pcaps"
)

// sharedOverlap returns two of the files that overlap in time and hold the same packets, or nil. It
// reads those files again, the first time that it is asked.
func (c *Capture) sharedOverlap() (*pcaps.Overlap, error) {
	if len(c.Overlaps) == 0 || c.overlapsTested {
		return c.shared, nil
	}
	c.overlapsTested = true
	var files []merge.Capture
	for _, o := range c.Overlaps {
		for _, path := range []string{o.Earlier, o.Later} {
			info, err := os.Stat(path)
			listed := slices.ContainsFunc(files, func(f merge.Capture) bool { return f.Name == path })
			if err == nil && info.Mode().IsRegular() && !listed && len(files) < merge.MaxCaptures {
				files = append(files, merge.Capture{Name: path, Open: func() (merge.Reading, error) { return pcaps.Open(path) }})
			}
		}
	}
	earlier, later, shared, err := merge.Sharing(files)
	if !shared {
		return nil, err
	}
	found := c.Overlaps[max(0, slices.IndexFunc(c.Overlaps, func(o pcaps.Overlap) bool { return o.Later == files[later].Name }))]
	found.Earlier, found.Later = files[earlier].Name, files[later].Name
	c.shared = &found
	return c.shared, nil
}
