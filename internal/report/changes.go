package report

import (
	"fmt"

	"github.com/madcap/madcap/internal/changes"
)

// ChangeText puts a change into a sentence. A list of ports is cut to most names.
func ChangeText(c *changes.Change, most int) string {
	link := c.Of.String() + " - " + c.Peer.String()
	brackets := func(s string) string {
		if s == "" {
			return ""
		}
		return " (" + s + ")"
	}
	switch c.Kind {
	case changes.Gone, changes.New:
		with := ""
		if len(c.With) > 0 {
			with = ", with " + Members(c.With, most)
		}
		return fmt.Sprintf("%v is %s%s%s", c.Of, c.Kind, brackets(c.Old+c.New), with)
	case changes.LinkDown:
		return link + " is down"
	case changes.LinkNew:
		return link + " is new" + brackets(c.New)
	case changes.Rate:
		return fmt.Sprintf("%s went from %s to %s", link, c.Old, c.New)
	case changes.Recabled:
		return fmt.Sprintf("%v leads to %s, no longer to %s", c.Of, c.New, c.Old)
	case changes.Replaced:
		if c.Peer.Known() {
			return fmt.Sprintf("%s at %v has another adapter: %s is now %s", c.Of.Label(), c.Peer, c.Old, c.New)
		}
		return fmt.Sprintf("%v has been replaced: %s is now %s", c.Of, c.Old, c.New)
	}
	return fmt.Sprintf("%v moved from %s to %s", c.Of, c.Old, c.New)
}
