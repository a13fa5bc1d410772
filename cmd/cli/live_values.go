package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var sizePattern = regexp.MustCompile(`^([0-9.]+) ?(?:([KMG])I?)?B?$`)

// parseSize reads bytes, or a number with K, M or G, which are powers of 1024.
func parseSize(s string) (int64, error) {
	const least = 4 << 10
	if parts := sizePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(s))); parts != nil {
		number, err := strconv.ParseFloat(parts[1], 64)
		size := number * map[string]float64{"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[parts[2]]
		switch {
		case err != nil || size >= math.MaxInt64:
		case size < least: // tcpdump's bare numbers are megabytes and kilobytes
			return 0, fmt.Errorf("%q is less than 4K; give a unit, as in 100M", s)
		default:
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 500K, 100M or 2G", s)
}

func parseBufferSize(s string) (int, error) {
	const least, most = 256 << 10, 1 << 30
	size, err := parseSize(s)
	if err == nil && (size < least || size > most) {
		return 0, fmt.Errorf("%q is not between 256K and 1G", s)
	}
	return int(size), err
}

func parseFileCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a number of files", s)
	}
	return n, nil
}

// parseRunTime takes a bare number as seconds.
func parseRunTime(s string) (time.Duration, error) {
	for _, unit := range []string{"", "s"} {
		if d, err := time.ParseDuration(s + unit); err == nil && d > 0 {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not a time such as 90s or 10m", s)
}
