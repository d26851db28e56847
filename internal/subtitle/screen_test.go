package subtitle

import (
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/ledger"
)

const ms = time.Millisecond

func onScreen(s *screen, now time.Duration) string {
	var texts []string
	lines := s.lines(now)
	for _, line := range lines[max(0, len(lines)-s.layout.Lines):] {
		texts = append(texts, line.Text)
	}
	return strings.Join(texts, "|")
}

func TestScreen(t *testing.T) {
	const partial, final, look = "partial", "final", "look"
	s := &screen{layout: Layout{Columns: 10, Lines: 2, MinDisplay: time.Second}}
	for _, step := range []struct {
		at         time.Duration
		kind       string
		utterance  int
		text, want string
	}{
		{0, partial, 0, "one", "one"},
		{100 * ms, final, 0, "one two", "one two"},
		{200 * ms, partial, 1, "three four five", "one two|three four"},
		{1099 * ms, look, 0, "", "one two|three four"}, // "two" has not had its second
		{1100 * ms, look, 0, "", "three four|five"},
		{1200 * ms, partial, 1, "three four", "three four|"}, // nothing rolls back
		{1300 * ms, final, 1, "", "one two"},                 // but the screen is not left blank
		{5299 * ms, look, 0, "", "one two"},
		{5300 * ms, look, 0, "", ""},
		{6000 * ms, partial, 2, "orphan", "orphan"},
		{20 * time.Second, look, 0, "", "orphan"},
		{21 * time.Second, look, 0, "", ""},
	} {
		if step.kind != look {
			s.set(step.at, ledger.Caption{Utterance: step.utterance, Text: step.text, Final: step.kind == final})
		}
		if got := onScreen(s, step.at); got != step.want {
			t.Errorf("at %v: %q, want %q", step.at, got, step.want)
		}
	}
}

// longFinal has so many lines of 40 columns, each of which starts with its number.
func longFinal(lines int) string {
	var text string
	for n := range lines {
		text += fmt.Sprintf("line-%02d %s ", n, strings.Repeat("x", 32))
	}
	return text
}

func TestLongFinalPassesAtAReadablePaceAndCatchesUp(t *testing.T) {
	for _, c := range []struct {
		lines int
		// last is when the last line appears, and least the time that any has on screen.
		last, least time.Duration
	}{
		{2, 0, linger},
		{6, 8 * time.Second, 2 * time.Second}, // 20 columns a second
		{12, MaxBehind, 1500 * ms},
		{32, MaxBehind, 500 * ms},
	} {
		s := &screen{layout: standard}
		s.set(0, ledger.Caption{Text: longFinal(c.lines), Final: true})
		seen, last := map[string]time.Duration{}, time.Duration(0)
		for now := time.Duration(0); now <= 2*MaxBehind; now += refreshPeriod {
			for line := range strings.FieldsFuncSeq(onScreen(s, now), func(r rune) bool { return r == '|' }) {
				if seen[line] == 0 {
					last = now
				}
				seen[line] += refreshPeriod
			}
		}
		if len(seen) != c.lines || last != c.last || slices.Min(slices.Collect(maps.Values(seen))) < c.least {
			t.Errorf("%d lines: the last came at %v, and they were on screen for %v", c.lines, last, seen)
		}
	}
}

func TestWordsThatComeAsTheyAreSpokenAreNotHeldBack(t *testing.T) {
	s, text := &screen{layout: standard}, ""
	for n := range 200 { // 28 characters a second, which is faster than anyone reads
		now, word := time.Duration(n)*250*ms, fmt.Sprintf("say%03d", n)
		text += word + " "
		if s.set(now, ledger.Caption{Text: text}); !strings.HasSuffix(onScreen(s, now), word) {
			t.Fatalf("at %v the screen has %q", now, onScreen(s, now))
		}
	}
}

func TestScreenStaysSmallAndNeverFallsFarBehind(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		s := &screen{layout: Layout{Columns: 42, Lines: 1 + r.Intn(3), MinDisplay: time.Duration(r.Intn(10)) * time.Second}}
		now := time.Duration(0)
		for n := range 50 {
			now += time.Duration(500+r.Intn(1000)) * ms
			s.set(now, ledger.Caption{Utterance: n, Text: randomText(r, 6), Final: false})
			s.lines(now)
			s.set(now, ledger.Caption{Utterance: n, Text: fmt.Sprint(randomText(r, 4), " #", n), Final: true})
			if s.lines(now); len(s.blocks) > MaxLines+int(MaxBehind/(500*ms)) {
				return false
			}
		}
		for later := now; later <= now+MaxBehind; later += refreshPeriod {
			if strings.Contains(onScreen(s, later), "49") {
				return true
			}
		}
		return false
	})
}

func TestPhrasesRunOnWithoutMovingAWord(t *testing.T) {
	s := &screen{layout: Layout{Columns: 14, Lines: 3}}
	for _, step := range []struct {
		ledger.Caption
		want string
	}{
		{ledger.Caption{Text: "one two three four"}, "one two three|four"},
		{ledger.Caption{Text: "one", Final: true, Continues: true}, "one|"},
		{ledger.Caption{Utterance: 1, Text: "two three four"}, "one two three|four"},
		{ledger.Caption{Utterance: 1, Text: "two three four", Final: true, Continues: true}, "one two three|four"},
		{ledger.Caption{Utterance: 2, Text: "oops"}, "one two three|four oops"},
		{ledger.Caption{Utterance: 2, Final: true}, "one two three|four"},
		{ledger.Caption{Utterance: 3, Text: "你好", Final: true, Continues: true}, "one two three|four|你好"},
		{ledger.Caption{Utterance: 4, Text: "世界"}, "one two three|four|你好世界"},
	} {
		s.set(0, step.Caption)
		if got := onScreen(s, 0); got != step.want {
			t.Errorf("after %+v: %q, want %q", step.Caption, got, step.want)
		}
	}
}

func TestAnyMixOfInputsAndEditsEndsWithTheLastWordsOnScreen(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		layout := Layout{Columns: 10 + r.Intn(30), Lines: 1 + r.Intn(3)}
		layout.MinDisplay = time.Duration(r.Intn(2)) * time.Second
		s, now := &screen{layout: layout}, time.Duration(0)
		for step := range 60 {
			n := step/3 + r.Intn(4)
			input := []string{"Host", "Call"}[n%2]
			c := ledger.Caption{Utterance: n, Input: input, Final: r.Intn(2) == 0, Continues: r.Intn(2) == 0}
			if c.Speaker = input; r.Intn(5) > 0 {
				c.Text = clean(randomText(r, 8))
			}
			switch r.Intn(12) {
			case 0:
				s.clear()
			case 1:
				s.rename(map[string]string{input: strings.Repeat("N", r.Intn(20))})
			case 2, 3:
				s.revise(now, c)
			default:
				s.set(now, c)
			}
			now += time.Duration(r.Intn(800)) * ms
			s.lines(now)
		}
		s.set(now, ledger.Caption{Utterance: 99, Text: "end", Final: true})
		for later := now; later <= now+MaxBehind; later += refreshPeriod {
			if strings.Contains(onScreen(s, later), "end") {
				return true
			}
		}
		return false
	})
}

func TestATranslationIsOnScreenWithItsOriginal(t *testing.T) {
	layout := Layout{Columns: 42, Lines: 2, MinDisplay: time.Second}
	original := &screen{layout: layout}
	track := &screen{layout: layout, original: original}
	// As after an outage: all come at once, and the translations are much shorter.
	for n, text := range []string{longFinal(4), strings.ReplaceAll(longFinal(6), "line", "more")} {
		original.set(0, ledger.Caption{Utterance: n, Text: text, Final: true})
		track.set(0, ledger.Caption{Utterance: n, Text: []string{"eins", "zwei"}[n], Final: true, Track: "de"})
	}
	begun, together := false, false
	for now := time.Duration(0); now < 30*time.Second; now += refreshPeriod {
		above, below := onScreen(original, now), onScreen(track, now)
		begun = begun || strings.Contains(above, "more-00")
		if strings.Contains(below, "zwei") && !begun {
			t.Fatalf("at %v, %q stands under %q", now, below, above)
		}
		together = together || strings.Contains(above, "more-05") && strings.Contains(below, "zwei")
	}
	if left := onScreen(track, time.Minute); !together || left != "" {
		t.Errorf("beside the last line of its original: %v; left on screen: %q", together, left)
	}
}

func TestTheRestOfAWithdrawnTranslationComesBack(t *testing.T) {
	for cleared, want := range map[bool]string{false: "der Rest|danach", true: "danach"} {
		s := &screen{layout: Layout{Columns: 42, Lines: 2}}
		line := func(utterance int, text string) ledger.Caption {
			return ledger.Caption{Utterance: utterance, Text: text, Final: true, Track: "de"}
		}
		s.set(0, line(3, "ein Fehler, der Rest"))
		s.lines(0)
		if s.revise(ms, line(3, "")); onScreen(s, ms) != "" {
			t.Error("the removed words stay")
		}
		if cleared {
			s.clear()
		}
		s.set(2*ms, line(4, "danach"))
		s.lines(2 * ms)
		if s.revise(3*ms, line(3, "der Rest")); onScreen(s, 3*ms) != want {
			t.Errorf("cleared %v: %q, want %q", cleared, onScreen(s, 3*ms), want)
		}
	}
}
