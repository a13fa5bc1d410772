// Package testenv finds what tests need from the machine. What is missing skips the test on a
// user's machine and fails it in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs "+name)
	}
	return path
}

// Root ends the test unless it runs as root on Linux.
func Root(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		Missing(t, "needs root on Linux")
	}
}

// ModuleDir returns the top folder of the checkout.
func ModuleDir() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startDir
}

// startDir is taken before a test can change it. If it is not known, no sample is found, which the test says.
var startDir, _ = os.Getwd()

// Sample returns the path of a capture in pcaps/samples.
func Sample(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(ModuleDir(), "pcaps", "samples", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// Samples returns the path of every capture in pcaps/samples.
func Samples(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(ModuleDir(), "pcaps", "samples", "*.pcap*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	return paths
}
