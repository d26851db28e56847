package testbrowser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"captions/internal/testbrowser"
)

// complaints stands in for a test that is expected to fail.
type complaints struct {
	testing.TB
	said chan string
}

func (c complaints) Errorf(format string, args ...any) { c.said <- fmt.Sprintf(format, args...) }

// Without this, every test of a page could pass while the page throws.
func TestPageErrorFailsTheTest(t *testing.T) {
	watched := complaints{t, make(chan string, 8)}
	page := testbrowser.Open(watched, `data:text/html,<button onclick="document.title='clicked'; missing()">go</button>`)
	page.Click("button")
	page.Wait(`document.title == 'clicked'`)
	select {
	case said := <-watched.said:
		if !strings.Contains(said, "missing is not defined") {
			t.Errorf("complaint = %q", said)
		}
	case <-time.After(time.Minute):
		t.Error("the exception went unnoticed")
	}
}

func TestAuditFindsAButtonWithNoName(t *testing.T) {
	testbrowser.NeedAxe(t)
	watched := complaints{t, make(chan string, 8)}
	testbrowser.Open(watched, `data:text/html,<html lang=en><title>a</title><button></button>`).Audit("page")
	if len(watched.said) != 1 || !strings.Contains(<-watched.said, "button-name") {
		t.Error("it did not complain of the button, and of that alone")
	}
}
