package testnet

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyChildrenAreInside(t *testing.T) {
	n := New(t)
	var out strings.Builder
	child := exec.Command(n.ip, "link", "show")
	child.Stdout = &out
	n.Start(child)
	if err := child.Wait(); err != nil || !strings.Contains(out.String(), Near) {
		t.Errorf("the child sees %q, %v", out.String(), err)
	}
	if _, err := net.InterfaceByName(Near); err == nil {
		t.Error("the test itself is left in the namespace")
	}
}
