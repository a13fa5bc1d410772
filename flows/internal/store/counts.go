package store

import "math"

const countBlock = 8

// Counts counts up to 255 for each number. Neighbouring numbers, as a job's hosts have, share their room.
// The zero Counts is empty.
type Counts struct {
	blocks  map[uint64][countBlock]uint8
	numbers int
}

// Get returns a number's count.
func (c *Counts) Get(n uint64) int { return int(c.blocks[n/countBlock][n%countBlock]) }

// Add counts a number once more, and returns its count.
func (c *Counts) Add(n uint64) int {
	if c.blocks == nil {
		c.blocks = map[uint64][countBlock]uint8{}
	}
	block := c.blocks[n/countBlock]
	count := &block[n%countBlock]
	if *count == 0 {
		c.numbers++
	}
	if *count < math.MaxUint8 {
		*count++
		c.blocks[n/countBlock] = block
	}
	return int(*count)
}

// Len counts the different numbers.
func (c *Counts) Len() int { return c.numbers }
