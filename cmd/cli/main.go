// Package cli is madcap's command line.
package cli

import (
	"os"
	"runtime/debug"
)

// Main runs the command that os.Args names, and exits.
func Main() {
	// Nearly all of the heap is tables that live long, so the usual room for garbage would double it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}
