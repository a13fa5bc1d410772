package engine

import "github.com/madcap/madcap/flows/flow"

// kinds counts the kinds of flow, and one more for those that a rule names but no tracker makes.
const kinds = 5

func kindIndex(kind flow.Kind) int {
	switch kind {
	case flow.CM:
		return 0
	case flow.SIDR:
		return 1
	case flow.RMPP:
		return 2
	case flow.MAD:
		return 3
	}
	return 4
}

// flowKey is a flow's ID as a number, which a map finds much faster.
type flowKey uint64

func keyOf(id flow.ID) flowKey { return flowKey(id.Frame)*kinds + flowKey(kindIndex(id.Kind)) }
