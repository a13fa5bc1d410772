package spill

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

// inEachStore also checks that no file is left.
func inEachStore(t *testing.T, work func(s *Store)) {
	t.Helper()
	dir := t.TempDir()
	useTempDir(t, dir)
	for _, s := range []*Store{{}, {Budget: 1000}, {Budget: 1000, InMemory: true}, {Budget: 1 << 20}} {
		err := s.Run(func() error {
			work(s)
			return nil
		})
		if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("%+v: %v, and left %v", s, err, left)
		}
	}
}

func TestArrayAgreesWithASlice(t *testing.T) {
	inEachStore(t, func(s *Store) {
		random, a := rand.New(rand.NewPCG(1, 2)), NewArray[[3]int32](s)
		var want, got [][3]int32
		for n := range int32(2000) {
			a.Append([3]int32{n})
			want = append(want, [3]int32{n})
			i := random.IntN(len(want))
			edited := a.Edit(i)
			for range 3 {
				if j := random.IntN(len(want)); a.Get(j) != want[j] {
					t.Fatalf("%+v: record %d is %v, not %v", s, j, a.Get(j), want[j])
				}
			}
			edited[2], want[i][2] = n, n
		}
		for _, record := range a.All() {
			got = append(got, *record)
		}
		if !slices.Equal(got, want) || a.Get(1e6) != [3]int32{} {
			t.Errorf("%+v: the records differ", s)
		}
	})
}

func TestSorterSorts(t *testing.T) {
	inEachStore(t, func(s *Store) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{0, 1, 2, 41, 42, 82, 3000} {
			sorter := NewSorter(s)
			var want []Row
			for i := range n {
				want = append(want, Row{random.Int64N(9) - 4, random.Int64N(9), random.Int64()})
				sorter.Add(want[i])
			}
			slices.SortFunc(want, func(a, b Row) int { return slices.Compare(a[:], b[:]) })
			sorter.Read().Next() // a reading that is given up
			if got := slices.Collect(sorter.Drain()); !slices.Equal(got, want) {
				t.Errorf("%+v: %d rows came back as %d, or out of order", s, n, len(got))
			}
		}
	})
}

func TestOnlyOverflowNeedsAFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	useTempDir(t, missing)
	for records, fails := range map[int]bool{100: false, 1000: true} {
		s := &Store{Budget: 1024}
		err := s.Run(func() error {
			a := NewArray[int64](s)
			for range records {
				a.Append(1)
			}
			return nil
		})
		if (err != nil) != fails || fails && !strings.Contains(err.Error(), "cannot keep a temporary file in "+missing) {
			t.Errorf("%d records: %v", records, err)
		}
	}
}

func TestPointersAreRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("an array took strings, which a file would hide from the collector")
		}
	}()
	s := new(Store)
	_ = s.Run(func() error {
		NewArray[struct{ names [2]string }](s)
		return nil
	})
}
