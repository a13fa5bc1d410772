package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madcap/madcap/internal/dev/testenv"
)

func TestAnotherModuleAddsARule(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	module, sample := t.TempDir(), testenv.Sample(t, "cm-sequential-5.pcap")
	if err := os.CopyFS(module, os.DirFS("testdata/outside")); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"go.mod":  "module example.com/outside\n\ngo 1.26.0\n",
		"go.work": fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", testenv.ModuleDir()),
	} {
		if err := os.WriteFile(filepath.Join(module, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func(status int, says, program string, args ...string) {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "SAMPLE="+sample, "GOWORK="+filepath.Join(module, "go.work"))
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), says) {
			t.Fatalf("%v: got %v, want status %d and %q in:\n%.2000s", args, err, status, says, out)
		}
	}
	outside := filepath.Join(module, "outside.exe")
	run(0, "", testenv.Program(t, "go"), "build", "-o", outside)
	run(0, "ok", testenv.Program(t, "go"), "test")
	run(0, "ERROR uneven-psn  192.0.2.2 picks its own PSN", outside, sample)
	run(0, `"uneven-psn-1"`, outside, "--format=json", sample)
	run(0, "Our firmware wants them equal.", outside, "--format=html", sample)
	run(0, "Echo the PSN.", outside, "explain", "uneven-psn")
	run(0, "cm-1", outside, "flows", "--rule=uneven-psn", sample)
	run(exitThreshold, "1 error", outside, "--fail-on=error", sample)
}
