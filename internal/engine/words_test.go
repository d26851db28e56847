package engine

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/internal/engine/model"
	"captions/ledger"
)

func TestWordsJoinToTheirText(t *testing.T) {
	for _, want := range []string{
		"It's| 3.5%,| - \"isn't| it?\" ...", "他|说：|“你|好，|GPT|很|好。”", "コー|ヒー|を| く|だ|さ|い", "(Yes)",
	} {
		text := strings.ReplaceAll(want, "|", "")
		if got := strings.Join(splitWords(text), "|"); got != want {
			t.Errorf("split into %s, want %s", got, want)
		}
	}
}

func TestCharactersShareTheTimeOfTheirToken(t *testing.T) {
	words := []model.Word{{Text: "我們,", Start: 0, End: 6400}, {Text: "走", Start: 8000, End: 99000}}
	want := ledger.Words{
		{Text: "我", Start: 0, End: 200_000}, {Text: "们，", Start: 200_000, End: 400_000},
		{Text: "走", Start: 500_000, End: 1_000_000},
	}
	if got := timeWords("我们，走", words, 0, model.SampleRate).All(); !slices.Equal(got, want) {
		t.Errorf("words = %v", got)
	}
}

// Each line of the fixture is followed by silence, so its last word ends where the sound does.
func TestAlignTimesALongRecordingAndRefusesAnother(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	e, err := Load(t.Context(), Config{Model: "base", Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	once, lines := fixture(t, "a", 1)
	pcm, said := slices.Repeat(once, 3), strings.Repeat(strings.Join(lines, " ")+" ", 3)
	align := func(transcript string) (ledger.Words, error) {
		return e.Align(t.Context(), StreamConfig{SpeechPad: 384 * ms}, transcript, pieces(pcm))
	}
	words, err := align(said)
	if err != nil || len(words) != len(strings.Fields(said)) {
		t.Fatalf("got %v, %v", words, err)
	}
	loud := func(from, to time.Duration) bool { return slices.Max(pcm[samples(from):samples(to)]) > 0.05 }
	for _, w := range words {
		if end := w.End.Duration(); strings.HasSuffix(w.Text, ".") && (!loud(end-250*ms, end) || loud(end+150*ms, end+400*ms)) {
			t.Errorf("%q ends at %v, where the sound does not", w.Text, end)
		}
	}
	for name, wrong := range map[string]string{"too short": lines[0], "too long": said + said} {
		if _, err := align(wrong); err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("a transcript that is %s gave %v", name, err)
		}
	}
}

func pieces(pcm []float32) func() ([]float32, error) {
	return func() ([]float32, error) {
		piece := pcm[:min(len(pcm), model.SampleRate)]
		pcm = pcm[len(piece):]
		if len(pcm) == 0 {
			return piece, io.EOF
		}
		return piece, nil
	}
}
