// Package cli is madcap's command line.
package cli

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/madcap/madcap/flows/check"
)

// Main runs the command that os.Args names, and exits. A program that calls it with rules of its
// own is madcap with those rules added, in every command and format.
func Main(extra ...*check.Rule) {
	if os.Getenv("GOGC") == "" {
		tuneCollector()
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr, extra...))
}

// tuneCollector puts the first collection off until the heap has some 18 MB, which most captures never need.
// Nearly all of a larger heap is tables that live long, so the usual room for garbage would double it.
func tuneCollector() {
	debug.SetGCPercent(350)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 30)
}
