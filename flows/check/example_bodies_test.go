package check_test

import (
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

var reservedLID = &check.Rule{
	Name:        "reserved-lid",
	Severity:    flow.Note,
	Summary:     "A port is given LID 64, and takes it.",
	Explanation: "That LID is kept for a gateway on this cluster.",
	Advice:      "Give the port another.",
	Kinds:       []flow.Kind{flow.MAD},
	Ordinary:    true,
	Bodies:      true,
	Flow: func(c *check.Case) *check.Hit {
		if c.Exchange.Method != decode.MethodSet || lidIn(c.Request) != 64 || lidIn(c.Answer) != 64 {
			return nil
		}
		return &check.Hit{At: c.Exchange.Answer}
	},
	Describe: func(g *check.Group) check.Text {
		return check.Text{Title: g.Examples[0].Case.Dst.Name + " took LID 64", Seen: "It confirmed the Set."}
	},
}

func lidIn(mad *decode.MAD) decode.LID {
	if mad == nil {
		return 0
	}
	layers, _ := mad.Body()
	for _, layer := range layers {
		if info, ok := layer.(*decode.PortInfo); ok {
			return info.LID
		}
	}
	return 0
}

// A rule that reads the body of a request and of its answer.
func Example_bodies() {
	run("ib-stale-lid.pcap.gz", reservedLID)
	// Output: reserved-lid-1374: host07 took LID 64
}
