package compare

import "testing"

// SetListBudget holds for the rest of a test.
func SetListBudget(t *testing.T, bytes int) {
	before := listBudget
	listBudget = bytes
	t.Cleanup(func() { listBudget = before })
}
