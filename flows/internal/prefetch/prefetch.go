// Package prefetch takes memory from another core's cache before it is written. Where two cores share
// no cache, waiting for each line takes as long as the work on it. It acts only on amd64.
package prefetch

import "unsafe"

// Value asks for what a pointer points to.
func Value[T any](p *T) { lines(uintptr(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

// Bytes asks for the bytes of a slice.
func Bytes(b []byte) {
	if len(b) > 0 {
		lines(uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	}
}
