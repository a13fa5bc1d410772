// Package cli is madcap's command line.
package cli

import (
	"os"
	"runtime/debug"

	"github.com/madcap/madcap/flows/check"
)

// Main runs the command that os.Args names, and exits. A program that calls it with rules of its
// own is madcap with those rules added, in every command and format.
func Main(extra ...*check.Rule) {
	// Nearly all of the heap is tables that live long, so the usual room for garbage would double it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr, extra...))
}
