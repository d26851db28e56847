package subtitle

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/ledger"
)

// A viewer keeps the last update, and when each line first and last was on screen.
type viewer struct {
	last     *Update
	from, to map[string]time.Time
}

func (v *viewer) Show(u *Update) error {
	v.last = u
	for _, line := range u.Lines[max(0, len(u.Lines)-u.Layout.Lines):] {
		if v.to[line.Text] = time.Now(); v.from[line.Text].IsZero() {
			v.from[line.Text] = time.Now()
		}
	}
	return nil
}

func (v *viewer) sees(track string) string {
	synctest.Wait()
	var texts []string
	lines := v.last.LinesOf(track)
	for _, line := range lines[max(0, len(lines)-v.last.Layout.Lines):] {
		texts = append(texts, line.Text)
	}
	return strings.Join(texts, "|")
}

func watch(t *testing.T, others ...Output) (*Feed, *viewer) {
	f, v := &Feed{Layout: standard, Paced: true}, &viewer{from: map[string]time.Time{}, to: map[string]time.Time{}}
	for _, o := range append(others, v) {
		f.Attach(o, func(err error) { t.Error(err) })
	}
	f.Add(begin.Update)
	return f, v
}

func spoke(speaker string, utterance int, words, reason string) ledger.Update {
	text := &ledger.Text{Utterance: utterance, Text: words, Reason: reason, Detail: ledger.Detail{Speaker: speaker}}
	return new(ledger.Analysis).Update(ledger.Event{Type: ledger.TypeFinal, Text: text})
}

func TestAnEventReachesEveryOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var piped, english, raw, drawn strings.Builder
		f, v := watch(t, &Finals{Out: &piped, Track: Both}, &Finals{Out: &english, Track: "en"}, JSON{&raw},
			NewTerminal(&drawn, func() int { return 60 }, Both))
		masked := text(ledger.TypeFinal, 3, "verdammt, das war's")
		masked.Event.Text.Written = new("***, das war's")
		mended := corrected(0, "Wir stehen")
		mended.Caption.Speaker = "1"
		for _, step := range []struct {
			ledger.Update
			original, english string
		}{
			{spoke("1", 0, "Wir gehen", ledger.EndedByLength), "Wir gehen", ""},
			{text(ledger.TypePartial, 1, "Nein"), "Wir gehen Nein", ""},
			{spoke("2", 1, "Nein.", ""), "Wir gehen|- Nein.", ""},
			{translated(ledger.Translation{Track: "en", First: 1, Last: 1, Text: "No."}), "Wir gehen|- Nein.", "No."},
			{mended, "Wir stehen|- Nein.", "No."},
			{named("2", "Eva"), "Wir stehen|Eva: Nein.", "No."},
			{corrected(1, ""), "Wir stehen|", "No."},
			{translated(ledger.Translation{Track: "en", Last: 1, Revised: true}), "Wir stehen|", ""},
			{text(ledger.TypePartial, 2, "Geheim ist"), "Wir stehen|Geheim ist", ""},
			{edit(ledger.Edit{Kind: ledger.EditClear}, nil), "", ""},
			{translated(ledger.Translation{Track: "en", Text: "We stand"}), "", ""},
			{corrected(0, "Wir sehen"), "", ""},
			{text(ledger.TypeFinal, 2, "Geheim ist nichts."), "nichts.", ""},
			{edit(ledger.Edit{Kind: ledger.EditTerm, Text: "verdammt => ***"}, nil), "nichts.", ""},
			{new(ledger.Analysis).Update(masked.Event), "nichts.|***, das war's", ""},
		} {
			if f.Add(step.Update); v.sees("") != step.original || v.sees("en") != step.english {
				t.Errorf("after %+v: %q and %q", step.Caption, v.sees(""), v.sees("en"))
			}
		}
		f.Add(end.Update)
		f.Close()
		want := "Speaker 1: Wir gehen\nSpeaker 2: Nein.\n[en] No.\n[corrected] Wir stehen\n[a line was removed]\n" +
			"[en] We stand\n[corrected] Wir sehen\nGeheim ist nichts.\n***, das war's\n"
		if piped.String() != want || scrolled(drawn.String()) != want || !strings.Contains(drawn.String(), toTop) {
			t.Errorf("piped:\n%s\nterminal:\n%s", &piped, scrolled(drawn.String()))
		}
		if english.String() != "No.\n[a line was removed]\nWe stand\n" {
			t.Errorf("English alone:\n%s", &english)
		}
		for line, count := range map[string]int{
			`"type":"final"`: 4, "verdammt": 0,
			`{"type":"final","text":"Nein.","utterance":1,"t_ms":0,"speaker":"2"}`:                   1,
			`{"type":"translation","text":"No.","utterance":1,"t_ms":0,"language":"en","track":"en"`: 1,
			`{"type":"edit","kind":"correct","t_ms":0,"utterance":0,"text":"Wir stehen"}`:            1,
			`{"type":"edit","kind":"name","t_ms":0,"speaker":"2","name":"Eva"}`:                      1,
		} {
			if strings.Count(raw.String(), line) != count {
				t.Errorf("want %d of %s in:\n%s", count, line, &raw)
			}
		}
	})
}

func TestTheEndWaitsOnlyForLinesThatHaveNotBeenShown(t *testing.T) {
	for lines, want := range map[int]time.Duration{2: 0, 6: 8 * time.Second, 40: MaxBehind} {
		synctest.Test(t, func(t *testing.T) {
			f, v := watch(t)
			f.Add(text(ledger.TypeFinal, 0, longFinal(lines)))
			start := time.Now()
			f.Add(end.Update)
			f.Close()
			if took := time.Since(start); took < want || took > want+refreshPeriod || len(v.from) != lines {
				t.Errorf("%d lines: %d were shown, in %v", lines, len(v.from), took)
			}
		})
	}
}

func TestASecondInputWaitsForTheOpenLineOfTheFirst(t *testing.T) {
	s := &screen{layout: Layout{Columns: 12, Lines: 2, MinDisplay: time.Second}}
	from := func(input string, utterance int, text string, final bool) ledger.Caption {
		return ledger.Caption{
			Input: input, Utterance: utterance, Text: text, Final: final, Detail: ledger.Detail{Speaker: input + " 1"},
		}
	}
	for i, step := range []struct {
		ledger.Caption
		want string
	}{
		{from("Host", 5, "one", false), "one"},
		{from("Call", 6, "aaa bbb ccc", true), "one|- aaa bbb"},
		{from("Host", 5, "one two", false), "one two|- aaa bbb"},
		{from("Host", 5, "one two", true), "- aaa bbb|ccc"},
		{from("Third", 1, "late", false), "ccc|- late"},
		{from("Call", 7, "ddd eee fff", true), "- late|- ddd eee"},
		{from("Call", 7, "ddd eee fff", true), "- late|- ddd eee"},
		{from("Call", 7, "ddd eee fff", true), "- ddd eee|fff"}, // the open line has stood still for too long
		{from("Third", 1, "late again", true), "fff|- again"},
	} {
		now := time.Duration(i) * 1200 * ms
		s.lines(now)
		if s.set(now, step.Caption); onScreen(s, now) != step.want {
			t.Errorf("step %d: %q, want %q", i, onScreen(s, now), step.want)
		}
	}
}

func TestLinesRunInTheDirectionOfTheirUtterance(t *testing.T) {
	s := &screen{layout: Layout{Columns: 14, Lines: 2}}
	s.set(0, ledger.Caption{Text: "Docker Compose הוא כלי", Language: "he"})
	if lines := s.lines(0); len(lines) != 2 || !lines[0].RTL || !lines[1].RTL || lines[0].Language != "he" {
		t.Errorf("%+v", lines)
	}
}

func TestTerminalShowsAPauseAndAPrompt(t *testing.T) {
	var out strings.Builder
	view := NewTerminal(&out, func() int { return 60 }, Both)
	must(t, view.Show(&Update{Update: ledger.Update{Paused: true}}))
	view.SetPrompt("name: An", 8)
	got := out.String()
	if !strings.Contains(got, loud+"PAUSED") || !strings.HasSuffix(got, "name: An"+reset+"\x1b[9G") {
		t.Errorf("drew %q", got)
	}
	out.Reset()
	view.SetPrompt("", -1)
	if got := out.String(); !strings.HasPrefix(got, "\r"+up(2)) || !strings.HasSuffix(got, eraseBelow+up(2)) {
		t.Errorf("then drew %q", got)
	}
}
