// Command madcap reads a capture of InfiniBand or RoCE traffic and says what went wrong in its
// management traffic.
package main

import "github.com/madcap/madcap/cmd/cli"

func main() { cli.Main() }
