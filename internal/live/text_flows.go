package live

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/text"
)

// The flow lines of one period. Each sort of outcome has its own share, so that a healthy sweep
// cannot crowd out a failure.
const (
	mostAlike      = 5
	mostPerOutcome = 12
)

// stillUp stands for the outcome of a connection that is established when the capture ends.
const stillUp flow.Outcome = "still up"

func flowLine(r *flowlist.Row, outcome flow.Outcome, zone *time.Location) string {
	var what string
	if r.Connection == nil {
		what = r.Operation.String() + " "
	}
	if outcome == stillUp {
		what += string(stillUp)
	} else {
		what += flowlist.Outcome(r)
	}
	switch {
	case r.Exchange != nil && r.Exchange.Latency != flowlist.Unknown:
		what += " in " + text.Duration(r.Exchange.Latency)
	case r.Transfer != nil && r.Transfer.Bytes != flowlist.Unknown:
		what += fmt.Sprintf(", %s in %s", text.Count(uint64(r.Transfer.Bytes), "byte"), text.Duration(r.Duration))
	case outcome == flow.Established && r.Connection.Setup != flowlist.Unknown:
		what += " in " + text.Duration(r.Connection.Setup)
	case outcome == flow.Closed && r.Connection.Lifetime != flowlist.Unknown:
		what += " after " + text.Duration(r.Connection.Lifetime)
	}
	if r.Retransmissions > 0 {
		what += ", " + text.Count(r.Retransmissions, "retransmission")
	}
	if process := flowlist.Process(r); process != "" {
		what += ", from " + process
	}
	if r.Local != nil {
		what += ", at " + text.Printable(r.Local.Interface)
	}
	lastFrame := time.Unix(0, r.StartNano).Add(r.Duration).In(zone)
	return fmt.Sprintf("%s %s  %s  %s", lastFrame.Format("15:04:05.000"), r.ID, flowlist.Ends(r), what)
}

// flowRation decides which flows get a line, and counts the others.
type flowRation struct {
	// alike holds only the sorts that have had a line, which bounds it.
	alike    map[likeness]*share
	outcomes map[kindOutcome]*share
}

type kindOutcome struct {
	kind    flow.Kind
	outcome flow.Outcome
}

// likeness is what the rounds of a loop have in common.
type likeness struct {
	kindOutcome
	ips       [2]netip.Addr
	lids      [2]decode.LID
	service   decode.ServiceID
	attribute decode.Attribute
}

type share struct{ shown, folded int }

func (r *flowRation) allows(f *flow.Flow, outcome flow.Outcome) bool {
	if r.outcomes == nil {
		r.alike, r.outcomes = map[likeness]*share{}, map[kindOutcome]*share{}
	}
	key := likeness{kindOutcome: kindOutcome{f.ID.Kind, outcome}, ips: [2]netip.Addr{f.Src.IP, f.Dst.IP}, lids: [2]decode.LID{f.Src.LID, f.Dst.LID}}
	if f.Connection != nil {
		key.service = f.Connection.Request.ServiceID
	} else if f.Exchange != nil {
		key.attribute = f.Exchange.Attribute
	}
	total, alike := r.outcomes[key.kindOutcome], r.alike[key]
	if total == nil {
		total = new(share)
		r.outcomes[key.kindOutcome] = total
	}
	switch {
	case alike != nil && alike.shown >= mostAlike:
		alike.folded++
	case total.shown < mostPerOutcome:
		if alike == nil {
			alike = new(share)
			r.alike[key] = alike
		}
		alike.shown++
		total.shown++
		return true
	}
	total.folded++
	return false
}

// endPeriod returns the line that counts the folded flows, if there were any. A loop stays folded
// for as long as it goes on.
func (r *flowRation) endPeriod() []string {
	maps.DeleteFunc(r.alike, func(_ likeness, s *share) bool { return s.folded == 0 })
	for _, s := range r.alike {
		s.folded = 0
	}
	var counts []string
	for _, key := range slices.SortedFunc(maps.Keys(r.outcomes), func(a, b kindOutcome) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.outcome, b.outcome))
	}) {
		if folded := r.outcomes[key].folded; folded > 0 {
			counts = append(counts, fmt.Sprintf("%d %s %s", folded, key.kind, key.outcome))
		}
	}
	clear(r.outcomes)
	if counts == nil {
		return nil
	}
	return []string{"... not listed: " + strings.Join(counts, ", ")}
}
