// Package record gives results as JSON, NDJSON and CSV. docs/schema describes each record.
package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Schema is the version of the records. It changes when a key is removed or changes its meaning.
const Schema = 1

// Seconds is a duration that is written as a number of seconds.
type Seconds time.Duration

// MarshalJSON gives the exact decimal number.
func (s Seconds) MarshalJSON() ([]byte, error) { return appendSeconds(nil, time.Duration(s)), nil }

func (s Seconds) String() string { return string(appendSeconds(nil, time.Duration(s))) }

const indent = "  "

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, document any) error {
	encoder := newEncoder(w)
	encoder.SetIndent("", indent)
	return encoder.Encode(document)
}

// WriteLines writes each record as a line of NDJSON, with the schema and its type put first.
func WriteLines[R any](w io.Writer, recordType string, records ...R) error {
	for _, r := range records {
		object, err := marshal(r)
		if err != nil {
			return err
		}
		if _, err := w.Write(appendLine(nil, linePrefix(recordType), object)); err != nil {
			return err
		}
	}
	return nil
}

func marshal(record any) ([]byte, error) {
	var b bytes.Buffer
	err := newEncoder(&b).Encode(record)
	return bytes.TrimSpace(b.Bytes()), err
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func linePrefix(recordType string) string {
	return fmt.Sprintf(`{"schema":%d,"type":%q,`, Schema, recordType)
}

func appendLine(b []byte, prefix string, object []byte) []byte {
	return append(append(append(b, prefix...), object[1:]...), '\n')
}

// ListWriter writes a document that is one long list, an object a line, without holding it.
// It writes nothing before the first Add or Close. Errors stick, and Close returns them.
type ListWriter struct {
	w io.Writer
	// lead is what comes before the next object.
	lead  []byte
	added bool
	err   error
}

// NewListWriter starts a document whose list has the given key.
func NewListWriter(w io.Writer, key string) *ListWriter {
	return &ListWriter{w: w, lead: fmt.Appendf(nil, "{\"schema\":%d,%q:[\n", Schema, key)}
}

// Add writes one JSON object.
func (l *ListWriter) Add(object []byte) {
	l.write(l.lead)
	l.write(object)
	l.lead, l.added = append(l.lead[:0], ",\n"...), true
}

// AddRecord writes one record.
func (l *ListWriter) AddRecord(record any) {
	object, err := marshal(record)
	l.err = cmp.Or(l.err, err)
	l.Add(object)
}

// Close ends the document.
func (l *ListWriter) Close() error {
	if l.added {
		l.lead = []byte("\n")
	}
	l.write(append(l.lead, "]}\n"...))
	return l.err
}

func (l *ListWriter) write(b []byte) {
	if l.err == nil {
		_, l.err = l.w.Write(b)
	}
}

// list keeps a list from being null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func convert[From, To any](items []From, to func(*From) To) []To {
	out := make([]To, len(items))
	for i := range items {
		out[i] = to(&items[i])
	}
	return out
}
