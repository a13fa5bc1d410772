package cli

import (
	"slices"
	"strings"
	"testing"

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
