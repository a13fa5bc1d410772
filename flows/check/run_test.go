package check_test

import (
	"fmt"
	"log"

	"github.com/madcap/madcap/flows"
	"github.com/madcap/madcap/flows/check"
	"github.com/madcap/madcap/pcaps"
)

// run prints what some rules find in a sample.
func run(sample string, rules ...*check.Rule) {
	capture, err := pcaps.Open("../../pcaps/samples/" + sample)
	if err != nil {
		log.Fatal(err)
	}
	defer capture.Close()
	analyzer := flows.New(flows.Options{Rules: rules})
	if err := analyzer.Read(capture); err != nil {
		log.Print(err)
	}
	analyzer.Close()
	for _, f := range analyzer.Findings() {
		fmt.Printf("%s: %s\n", f.ID, f.Title)
	}
}
