package prefetch

func lines(at, size uintptr)
