package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/madcap/madcap/internal/dev/bench/load"
)

// BenchmarkLoads is where default.pgo comes from: see make pgo.
func BenchmarkLoads(b *testing.B) {
	for _, l := range []*load.Load{load.Sweep, load.Storm, load.Bulk, load.Paths} {
		file, err := os.Create(filepath.Join(b.TempDir(), l.Name))
		if err != nil {
			b.Fatal(err)
		}
		defer file.Close()
		if _, err := l.Write(file, 500_000); err != nil {
			b.Fatal(err)
		}
		for name, args := range map[string][]string{"analyze": {"analyze"}, "ndjson": {"flows", "--format=ndjson"}} {
			b.Run(l.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if status := run(append(args, file.Name()), io.Discard, os.Stderr); status != exitRan {
						b.Fatalf("exit status %d", status)
					}
				}
			})
		}
	}
}
