package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/extract"
	"github.com/madcap/madcap/internal/extract/anonymize"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
)

var anonymizeCommand = &command{
	name:     "anonymize",
	operands: "FILE...",
	summary:  "Make a copy of a capture that is safe to send",
	description: "Names, GUIDs, GIDs, MACs and IP addresses get random stand-ins, and keys become 1, 2, 3. Comments, the names of interfaces " +
		"and processes, application data and all bytes that madcap does not understand are zeroed or dropped. Times, LIDs, ports, " +
		"QPNs, P_Keys, VLANs and the shape of the fabric stay.\n\n" +
		"The copy is pcapng, has the same frame numbers and gives the same findings; a warning names any that differ. " +
		"Keep the file of --map to yourself: it turns the stand-ins in an answer back into your names.",
	examples: []example{
		{"Make a copy for a ticket, and keep the table", "madcap anonymize capture.pcap -w safe.pcapng --map names.json"},
		{"Give a second capture the same stand-ins", "madcap anonymize sweep.pcap -w safe-2.pcapng --map names.json"},
	},
	setup: func(flags *pflag.FlagSet) action {
		var a anonymizer
		flags.StringVarP(&a.output, "write", "w", "", "write the copy to this pcapng `FILE`; - is standard output")
		flags.StringVar(&a.mapPath, "map", "", "take stand-ins from this JSON `FILE`, and add the new ones; only you can read it")
		forceFlag(flags)
		return a.run
	},
}

type anonymizer struct{ output, mapPath string }

func (a *anonymizer) run(c *console, files []string) error {
	if a.output == "" {
		return usage("anonymize", "-w FILE")
	}
	in, err := c.input("anonymize", files, nil)
	if err != nil {
		return err
	}
	if err := c.checkOutput(a.output, files); err != nil {
		return err
	}
	table, err := a.loadTable()
	if err != nil {
		return err
	}
	if err := in.rereadable(); err != nil {
		return err
	}
	// An error of the capture or of the map must not pass for one of the output.
	var result extract.Anonymized
	var failed error
	err = c.writeFile(a.output, func(w io.Writer) error {
		if result, failed = extract.Anonymous(w, &in.Capture, table); failed == nil {
			failed = a.saveTable(c, table)
		}
		return failed
	})
	if err := cmp.Or(failed, err); err != nil {
		return err
	}
	sayWritten(c, text.Count(result.Frames, "frame"), a.output, false)
	if result.Unsafe > 0 {
		c.say("%s could not be made safe, and kept only the headers", text.Count(result.Unsafe, "frame"))
	}
	if n := len(result.Changed); n > 0 {
		const most = 5
		ids := report.Strings(result.Changed[:min(n, most)])
		if n > most {
			ids = append(ids, fmt.Sprint(n-most, " more"))
		}
		c.say("warning: the copy does not give the same findings; it differs in %s", text.List(ids))
	}
	return nil
}

// loadTable refuses a file that is not a map, so that saving never destroys another.
func (a *anonymizer) loadTable() (*anonymize.Table, error) {
	switch {
	case a.mapPath == "":
		return anonymize.NewTable(), nil
	case a.mapPath == "-":
		return nil, errors.New("--map takes a file, which is read and then written")
	case isSamePath(a.mapPath, a.output):
		return nil, errors.New("-w and --map name the same file")
	}
	saved, err := os.ReadFile(a.mapPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w", a.mapPath, cause(err))
	}
	table, err := anonymize.LoadTable(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.mapPath, err)
	}
	return table, nil
}

func isSamePath(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst == nil && errSecond == nil {
		return os.SameFile(first, second)
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

// saveTable first makes the file private, as the one that replaces it takes its permissions.
func (a *anonymizer) saveTable(c *console, table *anonymize.Table) error {
	const ownerOnly = 0o600
	if a.mapPath == "" {
		return nil
	}
	file, err := os.OpenFile(a.mapPath, os.O_WRONLY|os.O_CREATE, ownerOnly)
	if err == nil {
		if info, _ := file.Stat(); info != nil && info.Mode().IsRegular() {
			err = file.Chmod(ownerOnly)
		}
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", a.mapPath, cause(err))
	}
	return c.writeFile(a.mapPath, table.Save)
}
