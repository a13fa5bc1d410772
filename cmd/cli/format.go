package cli

import (
	"io"

	"github.com/spf13/pflag"

	"github.com/madcap/madcap/internal/report/record"
)

type format string

const (
	formatTable  format = "table"
	formatJSON   format = "json"
	formatNDJSON format = "ndjson"
	formatCSV    format = "csv"
	formatDot    format = "dot"
)

// formatFlag declares --format, with table as its default.
func formatFlag(flags *pflag.FlagSet, others ...format) *format {
	value := formatTable
	choiceFlag(flags, &value, "format", "the output `FORMAT`", append([]format{formatTable}, others...)...)
	return &value
}

// result is a JSON document that has the other two forms for programs too.
type result interface {
	WriteNDJSON(io.Writer) error
	WriteCSV(io.Writer) error
}

func writeResult(c *console, format format, r result) error {
	switch format {
	case formatNDJSON:
		return r.WriteNDJSON(c.out)
	case formatCSV:
		return r.WriteCSV(c.out)
	}
	return record.WriteJSON(c.out, r)
}
