//go:build !amd64

package prefetch

func lines(_, _ uintptr) {}
