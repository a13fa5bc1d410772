package spill

import (
	"iter"
	"math/bits"
	"reflect"
)

const (
	pageBytes = 8 << 10
	// ways is how many pages share a set of the cache.
	ways = 4
)

// Array is a list of records that hold no pointer. It is quick where each access lies near an earlier one.
type Array[T any] struct {
	overflow
	length int
	// A page has 1<<shift records.
	shift int
	// sets is the cache. Each set has its pages in the order of use, the latest first.
	sets [][ways]*page[T]
}

type page[T any] struct {
	number  int
	changed bool
	records []T
}

// NewArray returns an empty array.
func NewArray[T any](s *Store) *Array[T] {
	if t := reflect.TypeFor[T](); hasPointer(t) {
		panic("spill: a pointer in " + t.String())
	}
	shift := log2(min(pageBytes, s.Budget/ways) / sizeOf[T]())
	sets := 1 << log2(s.Budget/ways/(sizeOf[T]()<<shift))
	return &Array[T]{overflow: overflow{store: s}, shift: shift, sets: make([][ways]*page[T], sets)}
}

func log2(n int) int { return bits.Len(uint(max(n, 1))) - 1 }

func hasPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointer(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointer(field.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// Len returns how many records were appended.
func (a *Array[T]) Len() int { return a.length }

// Append adds a record, and returns its index.
func (a *Array[T]) Append(record T) int {
	*a.Edit(a.length) = record
	a.length++
	return a.length - 1
}

// Get returns a copy of a record. One that was never set is zero, past the end too.
func (a *Array[T]) Get(i int) T { return a.pageOf(i).records[i&(1<<a.shift-1)] }

// Edit returns a record to be changed. It is good while no more than three other records of this array are used.
func (a *Array[T]) Edit(i int) *T {
	p := a.pageOf(i)
	p.changed = true
	return &p.records[i&(1<<a.shift-1)]
}

// All yields each index with a copy of its record, which is good until the next.
func (a *Array[T]) All() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		var record T
		for i := range a.length {
			if record = a.Get(i); !yield(i, &record) {
				return
			}
		}
	}
}

// Free gives up the array's memory and file. It must not be used again.
func (a *Array[T]) Free() {
	a.free()
	a.sets = nil
}

func (a *Array[T]) pageOf(i int) *page[T] {
	number := i >> a.shift
	set := &a.sets[number&(len(a.sets)-1)]
	if p := set[0]; p != nil && p.number == number {
		return p
	}
	way := 0
	for way < ways-1 && set[way] != nil && set[way].number != number {
		way++
	}
	p := set[way]
	if p == nil || p.number != number {
		p = a.load(number, p)
	}
	copy(set[1:way+1], set[:way])
	set[0] = p
	return p
}

// load reads a page in place of an old one, which may be nil.
func (a *Array[T]) load(number int, p *page[T]) *page[T] {
	if p == nil {
		p = &page[T]{records: make([]T, 1<<a.shift)}
	}
	b := bytesOf(p.records)
	if p.changed {
		a.write(b, int64(p.number)*int64(len(b)))
	}
	p.number, p.changed = number, false
	a.read(b, int64(number)*int64(len(b)))
	return p
}
