//go:build !nobrowser

package html

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// firefox drives Firefox by its own protocol, Marionette, which needs no further program.
type firefox struct {
	conn    net.Conn
	replies *bufio.Reader
	sent    int
}

// firefoxProfile has it pick a free port, reach no other host, and let its window be as narrow as a phone.
var firefoxProfile = map[string]string{
	"user.js": `user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);
user_pref("toolkit.legacyUserProfileCustomizations.stylesheets", true);`,
	"chrome/userChrome.css": ":root, body, #navigator-toolbox, #tabbrowser-tabbox { min-width: 0 !important; }",
}

func startFirefox(t *testing.T) *firefox {
	program, profile := testenv.Program(t, "firefox-esr"), t.TempDir()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.Mkdir(filepath.Join(profile, "chrome"), 0o777))
	for name, content := range firefoxProfile {
		check(os.WriteFile(filepath.Join(profile, name), []byte(content), 0o666))
	}
	process := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	process.Env = append(os.Environ(), "HOME="+profile)
	check(process.Start())
	f := new(firefox)
	t.Cleanup(func() {
		if f.conn == nil || f.call("Marionette:Quit", map[string]any{}, nil) != nil {
			_ = process.Process.Kill()
		}
		_ = process.Wait()
	})
	for deadline := time.Now().Add(patience); f.conn == nil; time.Sleep(100 * time.Millisecond) {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		if time.Now().After(deadline) {
			check(err)
		}
	}
	f.replies = bufio.NewReader(f.conn)
	_, err := f.read() // its greeting
	check(err)
	check(f.call("WebDriver:NewSession", map[string]any{"timeouts": map[string]any{"script": patience.Milliseconds()}}, nil))
	return f
}

// read returns a message, which is its length, a colon and JSON.
func (f *firefox) read() ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(f.replies, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(f.replies, message)
	return message, err
}

func (f *firefox) call(command string, parameters, value any) error {
	f.sent++
	request, _ := json.Marshal([]any{0, f.sent, command, parameters})
	_ = f.conn.SetDeadline(time.Now().Add(patience))
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(request), request); err != nil {
		return err
	}
	message, err := f.read()
	if err != nil {
		return err
	}
	var failure *struct{ Message string }
	if err := json.Unmarshal(message, &[]any{new(int), new(int), &failure, &struct{ Value any }{value}}); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%s: %s", command, failure.Message)
	}
	return nil
}

func (f *firefox) navigate(url string) error {
	return f.call("WebDriver:Navigate", map[string]any{"url": url}, nil)
}

func (f *firefox) evaluate(expression string) (value string, err error) {
	err = f.call("WebDriver:ExecuteScript", map[string]any{"script": "return " + expression, "args": []any{}}, &value)
	return value, err
}

func (f *firefox) act(source map[string]any) error {
	return f.call("WebDriver:PerformActions", map[string]any{"actions": []any{source}}, nil)
}

func (f *firefox) clickAt(x, y int) error {
	return f.act(map[string]any{"type": "pointer", "id": "mouse", "actions": []map[string]any{
		{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
	}})
}

// webDriverKeys gives chromedp's keys their codes in WebDriver.
var webDriverKeys = strings.NewReplacer(kb.Tab, "\ue004", kb.Enter, "\ue006", kb.End, "\ue010",
	kb.ArrowLeft, "\ue012", kb.ArrowUp, "\ue013", kb.ArrowRight, "\ue014", kb.ArrowDown, "\ue015")

func (f *firefox) press(keys string) error {
	var actions []map[string]string
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions, map[string]string{"type": "keyDown", "value": string(key)}, map[string]string{"type": "keyUp", "value": string(key)})
	}
	return f.act(map[string]any{"type": "key", "id": "keyboard", "actions": actions})
}

func (f *firefox) resize(width, height int) error {
	var frameWidth, frameHeight int
	frame, err := f.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight].join(' ')")
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(frame, &frameWidth, &frameHeight); err != nil {
		return err
	}
	return f.call("WebDriver:SetWindowRect", map[string]any{"width": width + frameWidth, "height": height + frameHeight}, nil)
}

func TestLongInFirefox(t *testing.T) {
	f := startFirefox(t)
	for name, test := range inEveryBrowser {
		t.Run(name, func(t *testing.T) {
			test(t, func(capture string) *tab { return showPage(t, f, capture) })
		})
	}
}
