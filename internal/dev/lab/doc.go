// Package lab holds the slow proofs of live capture: tests against the kernel's soft-RoCE in two
// QEMU guests, and benchmarks of drops and memory. They need the build tag "lab"; see README.md.
package lab
