// Package testnet gives a test a network of its own: a veth pair in a new network namespace, over
// which it can replay frames. It exists on Linux only, so its users are *_linux_test.go files.
package testnet
