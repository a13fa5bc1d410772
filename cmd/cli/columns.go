package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/internal/report/record"
)

func columnNames() (names []string) {
	for _, c := range fields.Columns("") {
		names = append(names, c.Name)
	}
	return names
}

// tsharkNames gives the fields that people ask for by habit.
var tsharkNames = map[string]string{
	"frame.number": "frame", "frame.time": "time", "frame.time_relative": "time", "ip.src": "Global.SGID", "ip.dst": "Global.DGID",
	"mad.transactionid": "MAD.TID", "mad.attributeid": "MAD.Attribute", "mad.mgmtclass": "MAD.Class", "mad.attributemodifier": "MAD.Modifier",
}

func parseColumn(s string) (fields.Column, error) {
	s = strings.TrimSpace(s)
	for _, c := range fields.Columns(s) {
		if strings.EqualFold(c.Name, s) {
			return c, nil
		}
	}
	problem := fmt.Sprintf("%q is no field", s)
	if near := nearestColumn(strings.TrimPrefix(strings.ToLower(s), "infiniband.")); near != "" {
		return fields.Column{}, suggest(problem, near)
	}
	return fields.Column{}, fmt.Errorf("%s; madcap packets --list-fields lists them", problem)
}

// nearestColumn also knows a field that lacks its layer, or has the wrong one.
func nearestColumn(typed string) string {
	if name, ok := tsharkNames[typed]; ok {
		return name
	}
	names := columnNames()
	last := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	if near := nearestInAnyCase(typed, names); near != "" {
		return near
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(last(name), last(typed)) }); i >= 0 {
		return names[i]
	}
	return ""
}

// listColumns writes a name and its type a line.
func listColumns(c *console) {
	for _, column := range fields.Columns("") {
		fmt.Fprintf(c.out, "%s\t%s\n", column.Name, column.Type)
	}
}

// columnWriter returns what writes the picked fields of a packet in the format, and what ends the output.
func (l *packetLister) columnWriter(c *console) (write func(*flow.Step), finish func() error) {
	columns := &record.Columns{Picker: fields.Picker{ShowKeys: *l.showKeys, Zone: c.screen.Clock.Zone}}
	if l.hex {
		l.columns = append(l.columns, fields.Columns("bytes")[0])
	}
	for _, column := range l.columns {
		// A key stands once in an object.
		if *l.format == formatTable || !slices.Contains(columns.Names(), column.Name) {
			columns.Picked = append(columns.Picked, column)
		}
	}
	switch *l.format {
	case formatJSON:
		list := record.NewListWriter(c.out, "packets")
		return func(step *flow.Step) { list.Add(columns.Object(step)) }, list.Close
	case formatCSV:
		table := record.NewCSVWriter(c.out, columns.Names()...)
		return func(step *flow.Step) { table.Add(columns.Cells(step)...) }, table.Close
	case formatNDJSON:
		write = func(step *flow.Step) { _, _ = c.out.Write(columns.Line(step)) } // run reports it
	default:
		write = func(step *flow.Step) { columns.WriteTabbed(c.out, step) }
	}
	return write, c.out.Flush
}
