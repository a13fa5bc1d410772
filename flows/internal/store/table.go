package store

const pageLen = 256

// Table is an array indexed by small numbers, such as LIDs, of which a capture uses few. It takes
// memory a page at a time, and its items stay where they are.
type Table[T any] struct{ pages []*[pageLen]T }

// NewTable returns a table of size zeroed items.
func NewTable[T any](size int) Table[T] {
	return Table[T]{make([]*[pageLen]T, (size+pageLen-1)/pageLen)}
}

// At returns an item.
func (t *Table[T]) At(i uint32) *T {
	page := &t.pages[i/pageLen]
	if *page == nil {
		*page = new([pageLen]T)
	}
	return &(*page)[i%pageLen]
}
