// Package testbrowser drives headless Chromium for the tests of pages.
//
// An uncaught exception, a console error, a failed load or a breach of the
// page's content security policy fails the test.
package testbrowser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// patience bounds each step. It is long because tests share a busy machine.
const patience = time.Minute

// A Page is a tab of a browser that ends with the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open starts Chromium, with any further switches such as
// "use-fake-device-for-media-stream", and loads url. Without Chromium on PATH
// it skips the test, or fails it if CI=true.
func Open(t testing.TB, url string, switches ...string) *Page {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a browser")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(find(t)), chromedp.WSURLReadTimeout(patience), chromedp.WindowSize(1280, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium refuses to sandbox root
	for _, name := range append([]string{"disable-gpu", "disable-quic", "disable-component-update", "hide-scrollbars"}, switches...) {
		options = append(options, chromedp.Flag(name, true))
	}
	browser, quit := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(quit)
	return openTab(t, browser, url)
}

// Tab loads url in a further tab of the same browser.
func (p *Page) Tab(url string) *Page {
	p.t.Helper()
	return openTab(p.t, p.ctx, url)
}

func openTab(t testing.TB, parent context.Context, url string) *Page {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return // the browser has ended, or the first step will say why it never began
			}
			if message.IsException() || message.Type == chromedp.ConsoleError {
				t.Errorf("page: %v (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	p := &Page{t, ctx}
	p.Go(url)
	return p
}

// MayLoseServer returns t for Open, where the page's failures to connect are no fault.
func MayLoseServer(t testing.TB) testing.TB { return MaySay(t, "net::ERR_|WebSocket connection to") }

// MaySay returns t for Open, where a console error that matches a regular expression is no fault.
func MaySay(t testing.TB, pattern string) testing.TB { return maySay{t, regexp.MustCompile(pattern)} }

type maySay struct {
	testing.TB
	allowed *regexp.Regexp
}

func (m maySay) Errorf(format string, args ...any) {
	if said := fmt.Sprintf(format, args...); !m.allowed.MatchString(said) {
		m.TB.Errorf("%s", said)
	}
}

func find(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	lack(t, "chromium is not on PATH")
	return ""
}

// lack skips a test for want of a tool, or fails it if CI=true.
func lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// Go loads url.
func (p *Page) Go(url string) {
	p.t.Helper()
	run(p, "load "+url, chromedp.Navigate(url))
}

// Eval returns the value of a JavaScript expression, awaiting it if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Wait returns once a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !Eval[bool](p, "Boolean("+expression+")"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("still false after %v: %s\nthe page says: %s", patience, expression, Eval[string](p, "document.body.innerText"))
		}
	}
}

// Click clicks as a user would, on the first element that fits a CSS selector.
func (p *Page) Click(selector string) {
	p.t.Helper()
	run(p, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Submit is Click for an element that loads another page.
func (p *Page) Submit(selector string) {
	p.t.Helper()
	click := chromedp.Click(chromedp.CSS(selector))
	run(p, "submit with "+selector, chromedp.WaitEvent(page.LoadEventFired, nil, click))
}

// Resize sets the viewport, in CSS pixels.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	run(p, "resize", chromedp.EmulateViewport(width, height))
}

// Scheme sets the preferred colour scheme: "light" or "dark".
func (p *Page) Scheme(scheme string) {
	p.t.Helper()
	run(p, "set the colour scheme", func(ctx context.Context, tab *chromedp.Target) (cdp.Empty, error) {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		return cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	})
}

// Language sets the browser's preferred language, for the pages that it loads from now on.
func (p *Page) Language(tag string) {
	p.t.Helper()
	agent := emulation.SetUserAgentOverrideParams{
		UserAgent: Eval[string](p, "navigator.userAgent"), AcceptLanguage: tag,
	}
	run(p, "set the language", func(ctx context.Context, tab *chromedp.Target) (cdp.Empty, error) {
		return cdp.Call(ctx, tab, emulation.SetUserAgentOverride, agent)
	})
}

// Print lays the page out as for paper.
func (p *Page) Print() {
	p.t.Helper()
	run(p, "lay out for print", func(ctx context.Context, tab *chromedp.Target) (cdp.Empty, error) {
		return cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	})
}

// Press types keys, such as "\t", into whatever has the focus.
func (p *Page) Press(keys string) {
	p.t.Helper()
	run(p, "press keys", chromedp.KeyEvent(keys))
}

// Screenshot saves the whole page as a PNG.
func (p *Page) Screenshot(path string) {
	p.t.Helper()
	if err := os.WriteFile(path, run(p, "screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return value
}
