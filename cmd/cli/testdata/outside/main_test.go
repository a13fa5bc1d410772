package main

import (
	"os"
	"testing"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/pcaps"
)

func TestUnevenPSN(t *testing.T) {
	capture, err := pcaps.Open(os.Getenv("SAMPLE"))
	if err != nil {
		t.Fatal(err)
	}
	defer capture.Close()
	analyzer := flows.New(flows.Options{Rules: []*check.Rule{unevenPSN}})
	if err := analyzer.Read(capture); err != nil {
		t.Fatal(err)
	}
	analyzer.Close()
	if found := analyzer.Findings(); len(found) != 1 || found[0].Count != 5 {
		t.Errorf("got %+v", found)
	}
}
