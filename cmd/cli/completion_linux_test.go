package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// completions pairs what is typed before a Tab with the arguments that madcap then gets.
var completions = [][2]string{
	{"fab", "fabric"},
	{"my", "my capture.pcap"},
	{"--vers", "--version"},
	{"--form", "--format"},
	{"--format nd", "--format|ndjson"},
	{"--format json fab", "--format|json|fabric"},
	{"--all fabric --gu", "--all|fabric|--guid"},
	{"analyze --gu", "analyze|--gu"},
	{"fabric --format do", "fabric|--format|dot"},
	{"flows --format do", "flows|--format|do"},
	{"flows --sort=dur", "flows|--sort=duration"},
	{"flows --rule cm-slow,lid-sta", "flows|--rule|cm-slow,lid-stale"},
	{"flows --port my", "flows|--port|my"},
	{"flows --all my", "flows|--all|my capture.pcap"},
	{"extract -w my", "extract|-w|my capture.pcap"},
	{"explain lid-sta", "explain|lid-stale"},
	{"explain my", "explain|my"},
	{"help fab", "help|fabric"},
	{"completion z", "completion|zsh"},
}

// The drivers read lines from the file "typed", press Tab after each, and print <ARGUMENTS>.
var completionDrivers = map[string]string{
	"bash": `{
		echo 'source ./script; madcap() { local IFS="|"; echo "<$*>"; }'
		sed 's/.*/madcap &\t/' typed
	} | INPUTRC=/dev/null bash --norc -i 2>/dev/null`,

	"zsh": `zmodload zsh/zpty
	zpty shell zsh -f -i
	zpty -w shell 'autoload compinit; compinit -u -D; source ./script; madcap() { echo "<${(j:|:)@}>" >>got; echo R${:-EADY} }; echo R${:-EADY}'
	zpty -r shell seen '*READY*'
	while read -r line; do
		zpty -w shell "madcap $line"$'\t'
		zpty -r shell seen '*READY*'
	done <typed
	zpty -d shell
	cat got`,

	"fish": `source ./script
	while read line
		set words (string split -- ' ' $line)
		set found (complete -C "madcap $line" | string replace -r -- '\t.*' '' | string match -- "$words[-1]*")
		test (count $found) = 1; and set words[-1] $found
		echo "<"(string join -- '|' $words)">"
	end <typed`,
}

func TestShellsComplete(t *testing.T) {
	var typed strings.Builder
	for _, c := range completions {
		typed.WriteString(c[0] + "\n")
	}
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			program, dir := testenv.Program(t, shell), t.TempDir()
			for name, content := range map[string]string{"script": madcap(t, "completion", shell), "typed": typed.String(), "my capture.pcap": ""} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, program, "-c", completionDrivers[shell])
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TERM=xterm", "PATH=" + os.Getenv("PATH")}
			// Without a terminal of its own, an interactive shell would take over the user's.
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			out, err := cmd.CombinedOutput()
			got := regexp.MustCompile(`(?m)^<(.*?)=?>$`).FindAllStringSubmatch(string(out), -1)
			if err != nil || len(got) != len(completions) || len(got) != strings.Count(string(out), "\n") {
				t.Fatalf("%v\n%s", err, out)
			}
			for i, c := range completions {
				if got[i][1] != c[1] {
					t.Errorf("%q became %q, want %q", c[0], got[i][1], c[1])
				}
			}
		})
	}
}
