package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/internal/dev/testenv"
	"github.com/madcap/madcap/internal/report/fields"
)

func TestEveryFieldOfVerboseCanBePicked(t *testing.T) {
	names := columnNames()
	for _, sample := range []string{"cm-rping-ipv4.pcap", "cm-rping-snap128.pcap", "rmpp-5seg.pcap", "ib-healthy-client.pcap.gz"} {
		file := testenv.Sample(t, sample)
		verbose := decodeJSON[struct {
			Packets []struct{ Layers []fields.Layer }
		}](t, madcap(t, "packets", "--all", "-v", "--format=json", file))
		picked := decodeJSON[struct{ Packets []map[string]any }](t, madcap(t, "packets", "--all", "-e", strings.Join(names, ","), "--format=json", file))
		for i, p := range verbose.Packets {
			for _, layer := range p.Layers {
				for _, f := range layer.Fields {
					name := layer.Name + "." + f.Name
					if (f.Value != "none" || slices.Contains(names, name)) && f.Value != "" && picked.Packets[i][name] == nil {
						t.Fatalf("%s, frame %d: -v gives %s=%s, and -e nothing", sample, i+1, name, f.Value)
					}
				}
			}
		}
	}
}

func TestPickedFieldsAreThoseOfTshark(t *testing.T) {
	file := testenv.Sample(t, "ib-healthy-client.pcap.gz")
	got := madcap(t, "packets", "-e", "frame,LRH.DLID,BTH.DestQP,MAD.Class,MAD.Method,MAD.TID,MAD.Attribute", file)
	want := tshark(t, "-r", file, "-e", "frame.number", "-e", "infiniband.lrh.dlid", "-e", "infiniband.bth.destqp", "-e", "infiniband.mad.mgmtclass",
		"-e", "infiniband.mad.method", "-e", "infiniband.mad.transactionid", "-e", "infiniband.mad.attributeid")
	if got != want {
		t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
	}
}

func TestEveryRecordOfATableGivesItsFields(t *testing.T) {
	s := scenario.New()
	var records []scenario.Layer
	for i := range 5 {
		port := s.Port(decode.LID(10+i), decode.GUID(0x100+i))
		port.Name = fmt.Sprint("host", i)
		records = append(records, port.NodeRecord())
	}
	query := s.Port(2, 0x21).AskSA(s.Port(1, 0x11), decode.MethodGetTable, decode.AttrNodeRecord, 0)
	query.Table(records...).Burst(1, 3)
	args := []string{"packets", "-e", "RMPP.Segment,NodeRecord.LID,NodeRecord.Description.Text", s.File(t)}
	if got, want := madcap(t, args...), "1\t10\thost0\n2\t11,12\thost1,host2\n3\t13,14\thost3,host4\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	const want = `"RMPP.Segment":2,"NodeRecord.LID":11,"NodeRecord.LID[]":[11,12],`
	if got := madcap(t, append(args, "--format=ndjson")...); !strings.Contains(got, want) {
		t.Errorf("%s lacks %s", got, want)
	}
}
