//go:build !nobrowser

package html

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/madcap/madcap/internal/dev/testenv"
)

// patience is how long a browser may take over one step, on a machine that is busy.
const patience = 2 * time.Minute

// browser is what the tests need of Chromium and of Firefox.
type browser interface {
	navigate(url string) error
	// evaluate returns the value of an expression that gives a string.
	evaluate(expression string) (string, error)
	clickAt(x, y int) error
	press(keys string) error
	resize(width, height int) error
}

// tab is the page of a capture in a browser.
type tab struct {
	testing.TB
	browser browser
	url     string
	bytes   int
}

// opener shows the page of a capture.
type opener func(capture string) *tab

// chromium is a tab of Chromium. A request for anything but a page, or a complaint on the console, fails the test.
type chromium struct {
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func startBrowser(t testing.TB) context.Context {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	limited, stop := context.WithTimeout(context.Background(), 15*time.Minute)
	t.Cleanup(stop)
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(stop)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

func chromiumOpener(started context.Context, t testing.TB) opener {
	return func(capture string) *tab {
		ctx, stop := chromedp.NewContext(started)
		c := &chromium{ctx: ctx}
		t.Cleanup(func() {
			stop()
			if complaints := c.takeComplaints(); complaints != nil {
				t.Errorf("the browser reports %q", complaints)
			}
		})
		if err := chromedp.Listen(ctx, c.hear); err != nil {
			t.Fatal(err)
		}
		call(&tab{TB: t, browser: c}, network.Enable, network.EnableParams{})
		return showPage(t, c, capture)
	}
}

const pageName = "report.html"

func showPage(t testing.TB, in browser, capture string) *tab {
	page, _ := write(t, capture)
	path := filepath.Join(t.TempDir(), pageName)
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	b := &tab{TB: t, browser: in, url: address.String(), bytes: len(page)}
	b.must(os.WriteFile(path, []byte(page), 0o666))
	b.must(in.navigate("about:blank"))
	b.size(1200, 700)
	b.must(in.navigate(b.url))
	return b
}

func (c *chromium) hear(event any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if isPage := strings.HasPrefix(e.Request.URL, "file:") && strings.HasSuffix(e.Request.URL, pageName); !isPage && e.Request.URL != "data:," {
			c.complaints = append(c.complaints, "a request for "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		c.complaints = append(c.complaints, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		c.complaints = append(c.complaints, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	}
}

func (c *chromium) takeComplaints() (complaints []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	complaints, c.complaints = c.complaints, nil
	return complaints
}

func (c *chromium) navigate(url string) error {
	limited, stop := context.WithTimeout(c.ctx, patience)
	defer stop()
	return chromedp.Do(limited, chromedp.Navigate(url))
}

func (c *chromium) evaluate(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
}

func (c *chromium) clickAt(x, y int) error {
	return chromedp.Do(c.ctx, chromedp.MouseClickXY(float64(x), float64(y)))
}

// press gives a slash its own event. KeyEvent would type it, whatever the page makes of the key.
func (c *chromium) press(keys string) error {
	if keys == "/" {
		_, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Key: keys, Text: keys})
		return err
	}
	return chromedp.Do(c.ctx, chromedp.KeyEvent(keys))
}

func (c *chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (b *tab) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// chromium is for the tests that need its own protocol.
func (b *tab) chromium() *chromium { return b.browser.(*chromium) }

func call[P, R any](b *tab, command cdp.Command[P, R], params P) {
	b.Helper()
	_, err := chromedp.Call(b.chromium().ctx, command, params)
	b.must(err)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.chromium().ctx, steps...))
}

// load opens the page afresh.
func (b *tab) load(fragment string) {
	b.Helper()
	b.must(b.browser.navigate("about:blank"))
	b.must(b.browser.navigate(b.url + fragment))
}

func (b *tab) size(width, height int) {
	b.Helper()
	b.must(b.browser.resize(width, height))
	b.want("innerWidth", fmt.Sprint(width))
}

// click waits until the element has come to rest under the pointer, as rows are laid out only when they come into sight.
func (b *tab) click(selector string) {
	b.Helper()
	b.want(fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center", inline: "center"});
		const r = e.getClientRects()[0], before = String(window.spot);
		window.spot = [Math.round(r.left + r.width / 2), Math.round(r.top + r.height / 2)];
		return before == String(window.spot) && e.contains(document.elementFromPoint(...window.spot));
	})(document.querySelector(%q))`, selector), "true")
	var x, y int
	_, err := fmt.Sscanf(b.value("window.spot.splice(0)"), "%d,%d", &x, &y)
	b.must(err)
	b.must(b.browser.clickAt(x, y))
}

func (b *tab) press(keys string) { b.Helper(); b.must(b.browser.press(keys)) }

// search presses "/" and types.
func (b *tab) search(keys string) {
	b.press("/")
	b.press(keys)
}

func (b *tab) emulate(media, scheme string) {
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

// value returns an expression of JavaScript as text.
func (b *tab) value(expression string) string {
	b.Helper()
	value, err := b.browser.evaluate("String((" + expression + "))")
	b.must(err)
	return value
}

// want gives the page some time to make an expression equal a text.
func (b *tab) want(expression, want string) {
	b.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got := b.value(expression)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s\n got %.500s\nwant %s", expression, got, want)
		}
	}
}
