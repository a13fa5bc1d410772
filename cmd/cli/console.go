package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/madcap/madcap/internal/report/terminal"
	"github.com/madcap/madcap/internal/text"
)

// console is where a command's results and messages go.
type console struct {
	// out is standard output. It keeps its first error, which run reports.
	out    *bufio.Writer
	screen *terminal.Screen
	// stdout is the device behind out.
	stdout, stderr io.Writer
	// watched says that standard output is a terminal.
	watched bool
	rules   ruleList
	scratch scratch
	// judged says that --fail-on was given, and force that --force was.
	judged, force bool
	// aliases pairs each temporary file with the name that messages give it.
	aliases []string
}

func newConsole(stdout, stderr io.Writer) *console {
	out := bufio.NewWriterSize(stdout, 64<<10)
	return &console{out: out, screen: newScreen(out, stdout), stdout: stdout, stderr: stderr, watched: isTerminal(stdout)}
}

// newScreen returns a screen that writes to out, in the manner that suits the device behind it.
func newScreen(out, device io.Writer) *terminal.Screen {
	screen := &terminal.Screen{Out: out, Width: terminal.DefaultWidth}
	if !isTerminal(device) {
		return screen
	}
	if width, _, err := term.GetSize(int(device.(*os.File).Fd())); err == nil {
		screen.Width = max(width, terminal.DefaultWidth)
	}
	// Of the Windows consoles, only Windows Terminal reads escape sequences unasked.
	screen.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return screen
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// say writes one line to standard error.
func (c *console) say(format string, args ...any) {
	c.flushIfWatched()
	fmt.Fprintln(c.stderr, "madcap:", text.Printable(strings.NewReplacer(c.aliases...).Replace(fmt.Sprintf(format, args...))))
}

// flushIfWatched lets someone at a terminal see each result of a stream as it comes.
func (c *console) flushIfWatched() {
	if c.watched {
		_ = c.out.Flush() // run reports it
	}
}
