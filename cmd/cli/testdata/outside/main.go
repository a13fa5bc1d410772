// Command outside is madcap with one more rule.
package main

import (
	"fmt"

	"github.com/madcap/madcap/cmd/cli"
	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/flows/flow"
)

func main() { cli.Main(unevenPSN) }

var unevenPSN = &check.Rule{
	Name:        "uneven-psn",
	Severity:    flow.Error,
	Summary:     "The two ends of a connection start at different PSNs.",
	Explanation: "Our firmware wants them equal.",
	Advice:      "Echo the PSN.",
	Kinds:       []flow.Kind{flow.CM},
	Ordinary:    true,
	Bodies:      true,
	Flow: func(c *check.Case) *check.Hit {
		req, rep := layer[*decode.REQ](c.Request), layer[*decode.REP](c.Answer)
		if req == nil || rep == nil || req.StartingPSN == rep.StartingPSN {
			return nil
		}
		return &check.Hit{Detail: rep.StartingPSN}
	},
	Describe: func(g *check.Group) check.Text {
		first := g.Examples[0]
		return check.Text{Title: fmt.Sprint(first.Case.Dst, " picks its own PSN"), Seen: fmt.Sprint("The REP has ", first.Detail, "."), Means: "m", Next: "n"}
	},
}

func layer[L any](mad *decode.MAD) (found L) {
	if mad != nil {
		if layers, _ := mad.Body(); len(layers) > 0 {
			found, _ = layers[0].(L)
		}
	}
	return found
}
