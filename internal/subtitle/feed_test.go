package subtitle

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"captions/ledger"
)

func text(kind ledger.Type, utterance int, words string) ledger.Update {
	return new(ledger.Analysis).Update(ledger.Event{Type: kind, Text: &ledger.Text{Utterance: utterance, Text: words}})
}

func TestBlockedOutputHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := Feed{Layout: standard}
		var free strings.Builder
		var warnings atomic.Int32
		reader, stuck := io.Pipe()
		f.Attach(&Finals{Out: stuck}, func(err error) {
			if errors.Is(err, ErrStalled) {
				warnings.Add(1)
			}
		})
		f.Attach(&Finals{Out: &free}, func(err error) { t.Error(err) })
		f.Add(begin.Update)
		const finals = outputBacklog + 10
		for n := range finals {
			f.Add(text(ledger.TypeFinal, n, "x"))
			time.Sleep(refreshPeriod)
		}
		f.Add(end.Update)
		synctest.Wait()
		if lines := strings.Count(free.String(), "\n"); lines != finals || warnings.Load() != 1 {
			t.Errorf("%d of %d finals, and %d warnings", lines, finals, warnings.Load())
		}
		reader.Close()
		f.Close()
	})
}

func TestOutputsShowTheSameRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "now.txt")
	synctest.Test(t, func(t *testing.T) {
		f := Feed{Layout: standard}
		var finals, raw strings.Builder
		current, err := NewCurrent(path, "", nil)
		must(t, err)
		for _, output := range []Output{&Finals{Out: &finals}, JSON{&raw}, current} {
			f.Attach(output, func(err error) { t.Error(err) })
		}
		expect := func(want string) {
			t.Helper()
			if synctest.Wait(); read(t, path) != want {
				t.Errorf("on screen: %q, want %q", read(t, path), want)
			}
		}
		f.Add(begin.Update)
		f.Add(text(ledger.TypePartial, 0, "We well"))
		f.Add(text(ledger.TypePartial, 0, "We will"))
		f.Add(ledger.Update{Caption: &ledger.Caption{Text: "Wir werden", Final: true, Track: "de"}})
		expect("We will")
		f.Add(text(ledger.TypeFinal, 0, "We will."))
		f.Add(text(ledger.TypeFinal, 0, "We will meet."))
		f.Add(text(ledger.TypeFinal, 1, ""))
		expect("We will meet.")
		time.Sleep(linger + refreshPeriod)
		expect("")
		f.Add(end.Update)
		f.Close()
		if finals.String() != "We will.\nmeet.\n" {
			t.Errorf("finals = %q", &finals)
		}
		if got := raw.String(); !strings.HasPrefix(got, `{"type":"partial","text":"We well"`) || strings.Count(got, "\n") != 5 || strings.Count(got, `"final"`) != 2 {
			t.Errorf("json = %s", got)
		}
	})
}

func TestTerminal(t *testing.T) {
	var out strings.Builder
	view := NewTerminal(&out, func() int { return 60 }, Both)
	step := func(act func(), want string) {
		t.Helper()
		out.Reset()
		act()
		if got := strings.NewReplacer(eraseLine, "", dim, "(", reset, ")", eraseBelow, "<erase>", "\x1b[2A", "<up>", "\r", "").Replace(out.String()); got != want {
			t.Errorf("drew %q, want %q", got, want)
		}
	}
	show := func(u Update) func() { return func() { must(t, view.Show(&u)) } }
	wait := ledger.Wait{Capture: 20, Queue: 1, SendToFirstResp: 2, Total: 600}

	step(show(Update{Update: text(ledger.TypePartial, 0, "Hel\x1b[2J"), Level: 0.5}), "(Hel\ufffd[2J)\n(█████░░░░░)\n<erase><up>")
	step(show(Update{Level: 0.51}), "")
	step(show(Update{Update: text(ledger.TypeFinal, 0, "Hello.")}), "Hello.\n()\n(░░░░░░░░░░)\n<erase><up>")
	status := "()\n(░░░░░░░░░░ capture 20 · transport 3 · recognition 577 ms)\n<erase><up>"
	step(show(*timed(ledger.Utterance{Valid: true, Final: &ledger.FinalWait{Wait: wait}})), status)
	step(func() { view.Above(func() { fmt.Fprintln(&out, "log") }) }, "<erase>log\n"+status)
	step(show(*end), "<erase>")
}

func TestStatusLineShowsTheMiddleWord(t *testing.T) {
	u := ledger.Utterance{Valid: true, Final: &ledger.FinalWait{}}
	for _, recognition := range []ledger.Millis{900, -100, 200} {
		wait := ledger.WordWait{Capture: 10, Transport: 2, Recognition: recognition, Total: 12 + recognition}
		u.Words = append(u.Words, ledger.TimedWord{Shown: &wait})
	}
	if got := describeWait(&u); got != "word shown 212: capture 10 · transport 2 · recognition 200 ms" {
		t.Error(got)
	}
}

func TestJSONFinalsCarryWords(t *testing.T) {
	u := Update{Update: text(ledger.TypeFinal, 0, "Hi")}
	u.Event.Text.Words = &ledger.Words{{Text: " Hi", Start: 70_000, End: 180_500}}
	var out strings.Builder
	must(t, JSON{Out: &out}.Show(&u))
	if !strings.Contains(out.String(), `"words":[{"text":"Hi","start_ms":70,"end_ms":180.5}]`) {
		t.Error(out.String())
	}
}

func TestTerminalScrollsPhrasesAsWholeLines(t *testing.T) {
	var out strings.Builder
	view := NewTerminal(&out, func() int { return 15 }, Both)
	for i, phrase := range []string{"one two", "three four", "five"} {
		final := ledger.Event{Type: ledger.TypeFinal, Text: &ledger.Text{Utterance: i, Text: phrase, Reason: ledger.EndedByLength}}
		must(t, view.Show(&Update{Update: new(ledger.Analysis).Update(final)}))
	}
	if !strings.Contains(out.String(), dim+"four five"+reset) {
		t.Errorf("the open line is not shown: %q", &out)
	}
	must(t, view.Show(end))
	if got := scrolled(out.String()); got != "one two three\nfour five\n" {
		t.Errorf("scrolled %q", got)
	}
}

// scrolled returns the lines of a terminal that are not redrawn.
func scrolled(drawn string) (lines string) {
	for line := range strings.Lines(drawn) {
		if _, text, found := strings.Cut(line, eraseLine); found && !strings.Contains(text, dim) {
			lines += text
		}
	}
	return lines
}

// BenchmarkScreen reports the work per partial, which must not depend on -benchtime.
func BenchmarkScreen(b *testing.B) {
	s := &screen{layout: standard}
	for n := 0; b.Loop(); n++ {
		now := time.Duration(n) * 300 * ms
		s.set(now, ledger.Caption{Utterance: n / 20, Text: strings.Repeat("spoken ", 1+n%20), Final: n%20 == 19})
		s.lines(now)
	}
}

func TestProgressFollowsTheTextNotTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(&out, func() int { return 60 }, time.Minute)
		must(t, p.Show(begin))
		time.Sleep(4 * time.Second)
		u := timed(said(0, "x", 0, 15000))
		u.Position = time.Minute
		if must(t, p.Show(u)); !strings.Contains(out.String(), " 25% · 15s of 1m0s · 12s left") {
			t.Errorf("drew %q", &out)
		}
	})
}
