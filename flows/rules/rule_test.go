package rules

import (
	"reflect"
	"testing"

	"github.com/madcap/madcap/flows/check"
)

func TestEveryRuleIsComplete(t *testing.T) {
	if err := check.Validate(all); err != nil {
		t.Error(err)
	}
	for _, r := range all {
		for _, name := range r.Replaces {
			if Lookup(name) == nil {
				t.Errorf("%s replaces %s, which does not exist", r.Name, name)
			}
		}
	}
}

func TestCallersCannotChangeARule(t *testing.T) {
	for _, r := range append(All(), Lookup("cm-reject-loop")) {
		r.Name = ""
		clear(r.Replaces)
	}
	if r := Lookup("cm-reject-loop"); r == nil || !reflect.DeepEqual(r.Replaces, []string{"cm-rejected"}) {
		t.Errorf("the rule became %+v", r)
	}
}
