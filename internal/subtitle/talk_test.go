package subtitle

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"captions/ledger"
)

func by(speaker string, u ledger.Utterance) ledger.Utterance {
	u.Speaker = speaker
	return u
}

func on(input string, u ledger.Utterance) ledger.Utterance {
	u.Input, u.Speaker = input, input
	return u
}

func edit(e ledger.Edit, names map[string]string) ledger.Update {
	return ledger.Update{Event: ledger.Event{Type: ledger.TypeEdit, Edit: &e}, Names: names}
}

func corrected(utterance int, text string) ledger.Update {
	u := edit(ledger.Edit{Kind: ledger.EditCorrect}, nil)
	u.Caption = &ledger.Caption{Utterance: utterance, Text: text, Final: true, Edited: true}
	return u
}

func named(label, name string) ledger.Update {
	return edit(ledger.Edit{Kind: ledger.EditName, Speaker: label, Text: name}, map[string]string{label: name})
}

func translated(t ledger.Translation) ledger.Update {
	return ledger.Update{Event: ledger.Event{Type: ledger.TypeTranslation, Translation: &t}, Caption: t.Caption()}
}

func talkOf(utterances []ledger.Utterance, later ...ledger.Update) *Talk {
	talk := TalkOf(&ledger.Run{Utterances: utterances})
	for i := range later {
		talk.Add(&later[i])
	}
	return talk
}

func written(t *testing.T, talk *Talk, format, track string) string {
	t.Helper()
	var out strings.Builder
	must(t, talk.Write(&out, format, track, standard))
	return out.String()
}

// brief drops a file's numbers, hours and minutes, and puts it on one line.
func brief(file string) string {
	file = regexp.MustCompile(`(?m)^(WEBVTT\n\n|\d+\n)|00:00:`).ReplaceAllString(file, "")
	return strings.NewReplacer("\n\n", " / ", "\n", "|", " --> ", "-").Replace(strings.TrimSpace(file))
}

func TestSpeakersStartCuesAndTakeTheirNames(t *testing.T) {
	said := []ledger.Utterance{
		by("1", said(0, "So we went to", 0, 1500)), by("2", said(1, "the market", 1500, 3000)),
		said(2, "on foot.", 3000, 4000), by("1", said(3, "Yes.", 4000, 5000)),
	}
	plain, withName := talkOf(said), talkOf(said, named("1", "Ann <b>&"))
	for _, c := range []struct {
		talk         *Talk
		format, want string
	}{
		{plain, SRT, "00,000-01,500|So we went to / 01,500-04,000|- the market on foot. / 04,000-05,000|- Yes."},
		{plain, Text, "Speaker 1: So we went to|Speaker 2: the market|on foot.|Speaker 1: Yes."},
		{withName, SRT, "00,000-01,500|Ann ‹b›&: So we went to / 01,500-04,000|- the market on foot. / " +
			"04,000-05,000|Ann ‹b›&: Yes."},
		{withName, VTT, "00.000-01.500|<v Ann &lt;b&gt;&amp;>So we went to / 01.500-04.000|<v Speaker 2>the market " +
			"on foot. / 04.000-05.000|<v Ann &lt;b&gt;&amp;>Yes."},
	} {
		if got := brief(written(t, c.talk, c.format, "")); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.format, got, c.want)
		}
	}
}

func TestAnInterjectionGetsACueBetweenThoseOfTheOtherInput(t *testing.T) {
	const long = "When the rain finally stopped and the sun came out, we walked back to the village with his friends."
	talk := talkOf([]ledger.Utterance{
		on("Host", said(0, long, 0, 3500, 3900, 7500)), on("Call", said(1, "Oh?", 2000, 2300)),
	})
	want := "00,000-03,500|Host: When the rain finally stopped|and the sun came out, / 03,500-04,500|Call: Oh? / " +
		"04,500-07,500|Host: we walked back to the village with|his friends."
	if got := brief(written(t, talk, SRT, "")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestATranslationIsTimedByItsOriginal(t *testing.T) {
	talk := talkOf(
		[]ledger.Utterance{said(0, "雨终于停了，太阳出来了，", 2000, 5500), said(1, "我们和朋友走回村子。", 7200, 11000)},
		translated(ledger.Translation{Track: "en", Last: 1, End: 12e6, Text: "The rain finally stopped and the " +
			"sun came out, so we walked back to the village with our friends."}),
	)
	const first = "The rain finally stopped|and the sun came out,"
	const second = "so we walked back|to the village with our friends."
	for _, c := range []struct{ format, track, want string }{
		{SRT, "en", "02,000-05,500|" + first + " / 07,200-11,000|" + second},
		{SRT, Both, "02,000-05,500|雨终于停了，太阳出来了，|" + first + " / 07,200-11,000|我们和朋友走回村子。|" + second},
		{Text, Both, "雨终于停了，太阳出来了，|我们和朋友走回村子。|[en] " + strings.ReplaceAll(first+" "+second, "|", " ")},
	} {
		if got := brief(written(t, talk, c.format, c.track)); got != c.want {
			t.Errorf("%s %s:\n%s\nwant:\n%s", c.format, c.track, got, c.want)
		}
	}
	if err := talk.Write(nil, SRT, "fr", standard); err == nil || !strings.Contains(err.Error(), "original or en") {
		t.Errorf("a track that is not there: %v", err)
	}
}

func TestEntriesTellWhatChanged(t *testing.T) {
	var talk Talk
	for _, u := range []ledger.Update{
		text(ledger.TypeFinal, 4, "b"), text(ledger.TypeFinal, 2, "a"), text(ledger.TypeFinal, 5, ""),
	} {
		talk.Add(&u)
	}
	before := talk.Revision()
	talk.Add(new(corrected(2, "")))
	want := []Entry{{Utterance: 2, Edited: true, Revision: 3}, {Utterance: 4, Text: "b", Revision: 1}}
	if !slices.Equal(talk.Entries("", 0), want) || !slices.Equal(talk.Entries("", before), want[:1]) {
		t.Errorf("all: %+v; since: %+v", talk.Entries("", 0), talk.Entries("", before))
	}
}

func TestDirection(t *testing.T) {
	for _, c := range []struct {
		language, text string
		rtl            bool
	}{
		{"he", "Docker הוא כלי", true}, {"he", "Docker Compose, כן", true}, {"ar-EG", "Linux نظام", true},
		{"en", "שלום is a greeting", false}, {"he", "All in English.", false}, {"en", "רק עברית", true},
		{"", "Docker הוא כלי", true}, {"hebrew", "Docker הוא כלי", true},
		{"", "שלום to you all", false}, {"", "42", false},
	} {
		if RightToLeft(c.language, c.text) != c.rtl {
			t.Errorf("%+v", c)
		}
	}
	hebrew, english := said(0, "Docker הוא כלי.", 0, 1000), said(1, "שלום is a greeting.", 3000, 4000)
	hebrew.Language, english.Language = "he", "en"
	for format, want := range map[string]string{
		SRT:  "00,000-01,000|\u202b\u200fDocker הוא כלי.\u202c / 03,000-04,000|\u200eשלום is a greeting.",
		VTT:  "00.000-01.000|\u200fDocker הוא כלי. / 03.000-04.000|\u200eשלום is a greeting.",
		Text: "\u200fDocker הוא כלי.|\u200eשלום is a greeting.",
	} {
		if got := brief(export(t, format, hebrew, english)); got != want {
			t.Errorf("%s: %q", format, got)
		}
	}
}

// Whatever the order of finals, edits and names, a file is at each step what an export would give.
func TestAFileFollowsTwoInputsAndEdits(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		format, d := []string{SRT, VTT, Text}[r.Intn(3)], &disk{room: 1 << 20}
		f, run := &File{format: format, file: d}, &ledger.Run{}
		must(t, f.Show(begin))
		reached := map[string]ledger.Millis{}
		for n := range 12 {
			input, words := []string{"Host", "Call"}[r.Intn(2)], randomText(r, 8)
			start := reached[input] + ledger.Millis(r.Intn(3000))
			reached[input] = start + ledger.Millis(70*len(words))
			run.Utterances = append(run.Utterances, on(input, said(n, words, start, reached[input])))
			must(t, f.Show(timed(run.Utterances[n])))
			switch i, text := r.Intn(n+1), []string{"", "mended"}[r.Intn(2)]; r.Intn(6) {
			case 0:
				run.Utterances[i].Written = &text
				must(t, f.Show(&Update{Update: corrected(i, text)}))
			case 1:
				run.Names = map[string]string{input: fmt.Sprint("Name ", n)}
				must(t, f.Show(&Update{Update: named(input, run.Names[input])}))
			}
		}
		times := regexp.MustCompile(`\d\d:\d\d:\d\d.\d+`).FindAllString(string(d.data), -1)
		return string(d.data) == written(t, TalkOf(run), format, "") && slices.IsSorted(times)
	})
}

func sentence(n int) ledger.Utterance {
	at := ledger.Millis(n * 4000)
	return on("Host", said(n, fmt.Sprintf("This is sentence %d of a talk that goes on for two hours.", n), at, at+3500))
}

func TestALongFileIsReplacedOnlyForAChangeFarBack(t *testing.T) {
	d := &disk{room: 1 << 20}
	f := &File{format: SRT, file: d}
	must(t, f.Show(begin))
	for n := 0; n < 600; n += 2 {
		must(t, errors.Join(f.Show(timed(sentence(n+1))), f.Show(timed(sentence(n)))))
	}
	if d.replaced > 0 || d.written > 3*len(d.data) {
		t.Errorf("a file of %d bytes took %d, and was replaced %d times", len(d.data), d.written, d.replaced)
	}
	before := string(d.data)
	d.room = len(d.data) + 100
	if err := f.Show(&Update{Update: corrected(3, "")}); !errors.Is(err, syscall.ENOSPC) || string(d.data) != before {
		t.Errorf("on a full disk: %v", err)
	}
	d.room = 1 << 20
	must(t, f.Show(end))
	got := string(d.data)
	if d.replaced != 1 || got != written(t, &f.talk, SRT, "") || strings.Contains(got, "sentence 3 ") {
		t.Errorf("replaced %d times, and it starts:\n%s", d.replaced, got[:500])
	}
}

func TestAReplacedFileKeepsItsModeAndGoesOn(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "talk.vtt")
	f, err := NewFile(path, VTT, "", nil)
	must(t, err)
	must(t, errors.Join(f.Show(begin), os.Chmod(path, 0o600)))
	before, err := os.Stat(path) // Windows keeps less of a mode
	must(t, err)
	for n := range 100 {
		must(t, f.Show(timed(sentence(n))))
	}
	must(t, errors.Join(f.Show(&Update{Update: named("Host", "Ann")}), f.Show(timed(sentence(100))), f.Show(end)))
	info, err := os.Stat(path)
	must(t, err)
	left, _ := os.ReadDir(dir)
	if strings.Count(read(t, path), "<v Ann>") != 101 || info.Mode() != before.Mode() || len(left) != 1 {
		t.Errorf("mode %v, files %v, and it holds:\n%s", info.Mode(), left, read(t, path))
	}
	if _, err := exec.LookPath("ffmpeg"); err == nil {
		out, err := exec.Command("ffmpeg", "-v", "error", "-i", path, "-f", "srt", "-").CombinedOutput()
		if must(t, err); !strings.Contains(string(out), "\nThis is sentence 100") {
			t.Errorf("ffmpeg reads:\n%s", out)
		}
	}
}

// BenchmarkTwoHours reports the work of a cue at the end of a long talk, and of a correction at its start.
func BenchmarkTwoHours(b *testing.B) {
	f, n := &File{format: SRT, file: &disk{room: 1 << 30}}, 0
	_ = f.Show(begin)
	for ; n < 1800; n++ {
		_ = f.Show(timed(sentence(n)))
	}
	b.Run("correction", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			_ = f.Show(&Update{Update: corrected(0, fmt.Sprint(i))})
		}
	})
	b.Run("cue", func(b *testing.B) {
		for ; b.Loop(); n++ {
			_ = f.Show(timed(sentence(n)))
		}
	})
}

func TestOnlyALabelThatSomeoneChoseIsShownAsAName(t *testing.T) {
	for label, want := range map[string]string{
		"Host": "Host: ", "王": "王: ", "2": "- ", "B": "- ", "Input 2": "- ", "Call 1": "- ", "SPEAKER_01": "- ", "": "",
	} {
		if got := subtitleMark(nil, "1", label); got != want {
			t.Errorf("%q is marked %q, want %q", label, got, want)
		}
	}
}
