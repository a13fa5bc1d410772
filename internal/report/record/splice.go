package record

import (
	"bytes"
	"io"
	"iter"
)

// longList is a list of a document that is too long to hold.
type longList struct {
	key   string
	items iter.Seq[any]
}

func listOf[From, To any](key string, items iter.Seq[From], to func(From) To) longList {
	return longList{key, func(yield func(any) bool) {
		for item := range items {
			if !yield(to(item)) {
				return
			}
		}
	}}
}

// splice writes an encoded document in which some lists are empty, and fills those in as the encoder would
// have. They must come in its order, and no other empty list may have one of their keys.
func splice(w io.Writer, document []byte, indented bool, lists ...longList) error {
	for _, l := range lists {
		opening := `"` + l.key + `":[`
		if indented {
			opening = `"` + l.key + `": [`
		}
		keyAt := bytes.Index(document, []byte(opening+"]"))
		if _, err := w.Write(document[:keyAt+len(opening)]); err != nil {
			return err
		}
		var lineStart []byte
		if indented {
			lineStart = document[bytes.LastIndexByte(document[:keyAt], '\n'):keyAt]
		}
		if err := l.write(w, string(lineStart)); err != nil {
			return err
		}
		document = document[keyAt+len(opening):]
	}
	_, err := w.Write(document)
	return err
}

// write writes what lies between the brackets. lineStart is the newline and indent before the key, if there are any.
func (l longList) write(w io.Writer, lineStart string) error {
	var b bytes.Buffer
	encoder := newEncoder(&b)
	lead, end := "", ""
	if lineStart != "" {
		lead = lineStart + indent
		encoder.SetIndent(lead[1:], indent)
	}
	for item := range l.items {
		b.WriteString(lead)
		if err := encoder.Encode(item); err != nil {
			return err
		}
		if _, err := w.Write(bytes.TrimSuffix(b.Bytes(), []byte("\n"))); err != nil {
			return err
		}
		b.Reset()
		b.WriteByte(',')
		end = lineStart
	}
	_, err := io.WriteString(w, end)
	return err
}
