package detail

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/fields"
	"github.com/madcap/madcap/rmpp"
)

// exchangeSection puts the request and the answer side by side.
func (b *Builder) exchangeSection() Section {
	s := Section{"Fields", flow.Table{Columns: []string{"FIELD", "REQUEST", "ANSWER"}}}
	var filled [2]bool
	for _, m := range b.first {
		side := 0
		if m.method.IsResponse() {
			side = 1
		}
		if filled[side] {
			continue
		}
		filled[side] = true
		layers := m.layers
		switch {
		case len(layers) > 1 && layers[0].Value("Active") == "true":
			continue // the transfer gives its records
		case m.method == decode.MethodGet && m.class.IsSMP():
			layers = layers[:min(1, len(layers))] // the attribute is only room for the answer
		}
		for _, layer := range layers {
			if layer.Name != decode.LayerTypeRMPP.String() {
				addColumn(&s.Table, 1+side, layer)
			}
		}
	}
	return s
}

func addColumn(t *flow.Table, column int, layer fields.Layer) {
	for _, f := range layer.Fields {
		if f.Value == "" {
			continue
		}
		i := slices.IndexFunc(t.Rows, func(row []string) bool { return row[0] == f.Name })
		if i < 0 {
			i, t.Rows = len(t.Rows), append(t.Rows, []string{f.Name, "", ""})
		}
		t.Rows[i][column] = f.Value
	}
}

// recordColumns lists the fields of each SA record that a table shows. Any other record shows all.
var recordColumns = map[decode.Attribute][]string{
	decode.AttrNodeRecord:       {"LID", "Info.Type", "Info.PortGUID", "Description.Text"},
	decode.AttrPortInfoRecord:   {"LID", "Port", "Info.State", "Info.LMC", "Info.MasterSMLID", "Info.WidthActive", "Info.MKey"},
	decode.AttrSwitchInfoRecord: {"LID", "Info.LinearTableCap", "Info.LinearTableTop", "Info.MulticastTableTop", "Info.LifeTime"},
	decode.AttrServiceRecord:    {"ServiceID", "GID", "PKey", "Name"},
	decode.AttrInformInfoRecord: {"Subscriber", "Info.Trap", "Info.LIDBegin", "Info.LIDEnd", "Info.QPN"},
	decode.AttrMultiPathRecord:  {"SGIDCount", "DGIDCount", "Paths", "GIDs"},
	decode.AttrPathRecord:       {"SLID", "DLID", "DGID", "PKey", "SL", "MTU", "Rate"},
	decode.AttrMCMemberRecord:   {"MGID", "MLID", "PortGID", "PKey", "MTU", "Rate"},
}

// mostRecords is how many records a report keeps unless All is set.
const mostRecords = 30

func (b *Builder) records(t *rmpp.Transfer) Section {
	s := Section{Title: t.Attribute.Name(t.Class) + "s"}
	if b.keysInDoubt && !b.ShowKeys {
		s.Columns, s.Rows = []string{"RECORDS"}, [][]string{{"hidden, as the places of their keys are in doubt"}}
		return s
	}
	names := recordColumns[t.Attribute]
	if names == nil {
		names = fieldNames(t.Attribute.NewLayer(t.Class))
	}
	for mark, raw := range t.Records() {
		if len(s.Rows) == mostRecords && !b.All {
			s.Omitted++
			continue
		}
		record := b.decodeRecord(t, raw)
		row := []string{fmt.Sprint("#", mark.Frame)}
		for _, name := range names {
			row = append(row, record.Value(name))
		}
		s.Rows = append(s.Rows, row)
	}
	s.Columns = []string{"FRAME"}
	for _, name := range names {
		name = strings.TrimSuffix(name, ".Text")
		s.Columns = append(s.Columns, name[strings.LastIndexByte(name, '.')+1:])
	}
	return s
}

func fieldNames(record decode.Layer) (names []string) {
	if record == nil {
		return []string{"Bytes"}
	}
	for f := range decode.Fields(record) {
		names = append(names, f.Name)
	}
	return names
}

func (b *Builder) decodeRecord(t *rmpp.Transfer, raw []byte) fields.Layer {
	layer := t.Attribute.NewLayer(t.Class)
	if layer == nil {
		return fields.Data(raw)
	}
	if layer.DecodeFromBytes(raw, gopacket.NilDecodeFeedback) != nil {
		return fields.Layer{}
	}
	return fields.Of(layer, b.ShowKeys)
}
