package decode

import "fmt"

// InformInfo subscribes to notices, or ends a subscription.
type InformInfo struct {
	base
	GID          GID
	LIDBegin     LID // PermissiveLID for all
	LIDEnd       LID
	Generic      bool
	Subscribe    bool
	Type         uint16
	Trap         Trap
	QPN          QPN
	ResponseTime Timeout
	Producer     uint32
}

func (i *InformInfo) layout(w wire) int {
	gid(w, 0, &i.GID)
	u16(w, 16, &i.LIDBegin)
	u16(w, 18, &i.LIDEnd)
	flag(w, 22, 0x01, &i.Generic)
	flag(w, 23, 0x01, &i.Subscribe)
	u16(w, 24, &i.Type)
	u16(w, 26, &i.Trap)
	u24(w, 28, &i.QPN)
	masked(w, 31, 0x1f, &i.ResponseTime)
	u24(w, 33, &i.Producer)
	return 36
}

// String puts the subscription into words.
func (i *InformInfo) String() string {
	verb, what, about := "unsubscribe from", "vendor notices", "all ports"
	if i.Subscribe {
		verb = "subscribe to"
	}
	if i.Generic {
		what = fmt.Sprintf("%q", i.Trap.String())
	}
	if i.GID != (GID{}) {
		about = i.GID.String()
	} else if i.LIDBegin != PermissiveLID {
		about = fmt.Sprintf("LIDs %d-%d", i.LIDBegin, max(i.LIDBegin, i.LIDEnd))
	}
	return fmt.Sprintf("%s %s about %s", verb, what, about)
}

// InformInfoRecord is the SA's entry for a subscription.
type InformInfoRecord struct {
	base
	Subscriber GID
	Number     uint16 // tells the subscriptions of one port apart
	Info       InformInfo
}

func (i *InformInfoRecord) layout(w wire) int {
	gid(w, 0, &i.Subscriber)
	u16(w, 16, &i.Number)
	return 24 + i.Info.layout(w.from(24))
}
