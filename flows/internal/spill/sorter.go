package spill

import (
	"cmp"
	"iter"
	"slices"
)

// Row is what a Sorter sorts: by its first number, then its second, then its third.
type Row [3]int64

func compareRows(a, b Row) int {
	if a[0] != b[0] {
		return cmp.Compare(a[0], b[0])
	}
	if a[1] != b[1] {
		return cmp.Compare(a[1], b[1])
	}
	return cmp.Compare(a[2], b[2])
}

// Sorter is a merge sort. It takes all its rows before it is read.
type Sorter struct {
	// overflow holds sorted runs of runLength rows, and the last may be shorter.
	overflow
	runLength int
	written   int64
	// rows is the run in the making, and then the room for reading.
	rows   []Row
	sorted bool
}

// NewSorter returns an empty sorter.
func NewSorter(s *Store) *Sorter {
	return &Sorter{overflow: overflow{store: s}, runLength: max(2, s.Budget/sizeOf[Row]())}
}

// Len returns the number of rows.
func (s *Sorter) Len() int64 { return s.written + int64(len(s.rows)) }

// Add takes a row.
func (s *Sorter) Add(row Row) {
	if len(s.rows) == s.runLength {
		s.writeRun()
	}
	if len(s.rows) == cap(s.rows) {
		s.rows = append(make([]Row, 0, min(s.runLength, 16*len(s.rows)+16)), s.rows...)
	}
	s.rows = append(s.rows, row)
}

func (s *Sorter) writeRun() {
	slices.SortFunc(s.rows, compareRows)
	s.write(bytesOf(s.rows), s.written*int64(sizeOf[Row]()))
	s.written += int64(len(s.rows))
	s.rows = s.rows[:0]
}

// Drain yields the rows in order, and frees the sorter.
func (s *Sorter) Drain() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		defer s.Free()
		c := s.Read()
		for row, ok := c.Next(); ok && yield(row); {
			row, ok = c.Next()
		}
	}
}

// Free gives up the sorter's memory and file.
func (s *Sorter) Free() {
	s.free()
	s.rows = nil
}

// Cursor reads the rows of a Sorter in order.
type Cursor struct {
	sorter *Sorter
	// runs is a heap of those that have rows left, by their next row.
	runs []*run
}

type run struct {
	rows, room []Row
	// next and end bound the rows that are still in the overflow.
	next, end int64
}

// Read starts at the least row. An earlier Cursor must not be used again.
func (s *Sorter) Read() *Cursor {
	switch {
	case s.sorted:
	case s.written > 0:
		s.writeRun()
	default:
		slices.SortFunc(s.rows, compareRows)
	}
	s.sorted = true
	c := &Cursor{sorter: s}
	if len(s.rows) > 0 {
		c.runs = append(c.runs, &run{rows: s.rows})
	}
	length := int64(s.runLength)
	runs := int((s.written + length - 1) / length)
	room := slices.Grow(s.rows[:0], runs)
	for i := range runs {
		share := cap(room) / runs
		r := &run{room: room[i*share : (i+1)*share], next: int64(i) * length, end: min(int64(i+1)*length, s.written)}
		c.refill(r)
		c.runs = append(c.runs, r)
	}
	slices.SortFunc(c.runs, func(a, b *run) int { return compareRows(a.rows[0], b.rows[0]) })
	return c
}

// Next returns the next row, if there is one.
func (c *Cursor) Next() (row Row, ok bool) {
	if len(c.runs) == 0 {
		return row, false
	}
	r := c.runs[0]
	row, r.rows = r.rows[0], r.rows[1:]
	if len(r.rows) == 0 && r.next < r.end {
		c.refill(r)
	} else if len(r.rows) == 0 {
		last := len(c.runs) - 1
		c.runs[0], c.runs = c.runs[last], c.runs[:last]
	}
	c.siftDown()
	return row, true
}

func (c *Cursor) refill(r *run) {
	r.rows = r.room[:min(int64(len(r.room)), r.end-r.next)]
	c.sorter.read(bytesOf(r.rows), r.next*int64(sizeOf[Row]()))
	r.next += int64(len(r.rows))
}

func (c *Cursor) siftDown() {
	less := func(i, j int) bool { return compareRows(c.runs[i].rows[0], c.runs[j].rows[0]) < 0 }
	for parent, child := 0, 1; child < len(c.runs); parent, child = child, 2*child+1 {
		if child+1 < len(c.runs) && less(child+1, child) {
			child++
		}
		if !less(child, parent) {
			return
		}
		c.runs[parent], c.runs[child] = c.runs[child], c.runs[parent]
	}
}
