package live_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"captions/asr/asrtest"
	"captions/capture"
	"captions/ledger"
	"captions/live"
)

func (s *steered) useGlossary(t *testing.T, text string) string {
	s.Settings["glossary"] = filepath.Join(t.TempDir(), "terms.txt")
	save(t, s.Settings["glossary"], text)
	return s.Settings["glossary"]
}

// save writes a file as editors do, by renaming.
func save(t *testing.T, path, text string) {
	err := os.WriteFile(path+"~", []byte(text), 0o600)
	if err := errors.Join(err, robustio.Rename(path+"~", path)); err != nil {
		t.Error(err)
	}
}

// wantShown compares both the live captions and the stored run.
func (s *steered) wantShown(t *testing.T, run *ledger.Run, want ...string) {
	t.Helper()
	shown := make([]string, len(run.Utterances))
	for _, u := range s.updates {
		if c := u.Caption; c != nil && c.Final {
			shown[c.Utterance] = c.Text
		}
	}
	shown = slices.DeleteFunc(shown, func(text string) bool { return text == "" })
	if stored := texts(run.Transcript()); !slices.Equal(shown, want) || !slices.Equal(stored, want) {
		t.Errorf("shown %q and stored %q, want %q", shown, stored, want)
	}
}

func threeSentences(t *testing.T) *steered {
	s := newSteered(t, asrtest.Builtin, 12*time.Second)
	s.say(time.Second, 1, 2, 3)
	s.say(5*time.Second, 4, 5)
	s.say(9*time.Second, 1, 6)
	return s
}

func TestEditsChangeTheTextAndNoFigure(t *testing.T) {
	var plain, edited *ledger.Run
	synctest.Test(t, func(t *testing.T) { plain = threeSentences(t).run(t) })
	synctest.Test(t, func(t *testing.T) {
		s := threeSentences(t)
		s.useGlossary(t, "w6 => ***")
		s.edit(t, 7*time.Second, ledger.Edit{Kind: ledger.EditRemove, Utterance: 1})
		s.edit(t, 8*time.Second, ledger.Edit{Kind: ledger.EditCorrect, Text: " w1 two\nw3 "})
		s.edit(t, 8*time.Second, ledger.Edit{Kind: ledger.EditName, Speaker: "1", Text: "Ann"})
		edited = s.run(t)
		s.wantShown(t, edited, "w1 two w3", "w1 ***")
		for _, u := range s.updates {
			if c := u.Caption; c != nil && (strings.Contains(c.Text, "w6") ||
				strings.Contains(fmt.Sprint(c.Words.All()), "w6")) {
				t.Errorf("the masked word is in %+v", c)
			}
		}
		if names := s.updates[len(s.updates)-1].Names; names["1"] != "Ann" || edited.Names["1"] != "Ann" {
			t.Errorf("names %v, stored %v", names, edited.Names)
		}
	})
	wantWords(t, edited, "w1 w2 w3 w4 w5 w1 w6")
	a, b := plain.Summary, edited.Summary
	if !reflect.DeepEqual(a.Metrics, b.Metrics) || !reflect.DeepEqual(a.Reading, b.Reading) {
		t.Errorf("the figures changed from\n%+v to\n%+v", a, b)
	}
	if got, want := edited.Transcript()[0].Words[1].Audio, plain.Utterances[0].Words[1].Audio; *got != *want {
		t.Errorf("the new word is at %v, want %v", got, want)
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := threeSentences(t)
		s.at(4*time.Second, func() {
			for want, edit := range map[string]ledger.Edit{
				"no line 7":       {Kind: ledger.EditCorrect, Utterance: 7, Text: "x"},
				"no line -1":      {Kind: ledger.EditRemove, Utterance: -1},
				"may have 2000":   {Kind: ledger.EditCorrect, Text: strings.Repeat("x", 2001)},
				"no speaker":      {Kind: ledger.EditName, Text: "Ann"},
				"nothing follows": {Kind: ledger.EditTerm, Text: "w1 =>"},
				"blank":           {Kind: ledger.EditTerm},
				"no kind":         {Kind: ledger.EditGlossary},
			} {
				if err := s.Control.Apply(edit); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		})
		s.wantShown(t, s.run(t), "w1 w2 w3", "w4 w5", "w1 w6")
		if err := s.Control.Apply(ledger.Edit{Kind: ledger.EditClear}); !errors.Is(err, live.ErrNotRunning) {
			t.Errorf("after the run: %v", err)
		}
	})
}

func TestAPhraseCrossesFinalsOnlyInOneBreath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSteered(t, asrtest.Builtin, 15*time.Second)
		s.useGlossary(t, "w2 w3 w4 => Kubernetes")
		s.say(time.Second, 1, 2)
		s.say(2500*ms, 3)
		s.say(3600*ms, 4, 5)
		s.say(7*time.Second, 2, 3)
		s.say(12*time.Second, 4)
		s.wantShown(t, s.run(t), "w1", "Kubernetes w5", "w2 w3", "w4")
	})
}

func TestATermActsAtOnceAndIsSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := threeSentences(t)
		path := s.useGlossary(t, "w4 => four")
		s.edit(t, 4*time.Second, ledger.Edit{Kind: ledger.EditTerm, Text: "w1 => one"})
		s.wantShown(t, s.run(t), "one w2 w3", "four w5", "one w6")
		if saved, _ := os.ReadFile(path); string(saved) != "w4 => four\nw1 => one\n" {
			t.Errorf("the file holds %q", saved)
		}
	})
}

func TestTheGlossaryIsReadAgainAndABadEditKeepsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := threeSentences(t)
		path := s.useGlossary(t, "w2 => two")
		s.at(4*time.Second, func() { save(t, path, "w4 => four\nw6 => six") })
		s.at(7*time.Second, func() { save(t, path, "w4 => four\nw6 =>") })
		s.wantShown(t, s.run(t), "w1 two w3", "four w5", "w1 six")
		var warnings []string
		for _, u := range s.updates {
			if note := u.Event.Note; note != nil && note.Kind == ledger.NoteWarning {
				warnings = append(warnings, note.Text)
			}
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], "line 2") {
			t.Errorf("warnings: %q", warnings)
		}
	})
}

func TestEditsReachEveryInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := threeSentences(t)
		other := samples(asrtest.Silence(capture.Rate, 12*time.Second))
		copy(other[2*capture.Rate:], asrtest.Speak(capture.Rate, 7))
		copy(other[6*capture.Rate:], asrtest.Speak(capture.Rate, 8))
		s.Sources = []live.NamedSource{{Source: s.Source}, {Source: capture.Paced(&other, capture.Blocksize{})}}
		s.Source = nil
		s.pause(t, 4*time.Second, 8*time.Second)
		s.edit(t, 8*time.Second, ledger.Edit{Kind: ledger.EditCorrect, Utterance: 1, Text: "seven"})
		run, err := live.Run(t.Context(), s.Options)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Concat(texts(run.Transcript()), texts(run.Others[0].Transcript()))
		if want := []string{"w1 w2 w3", "w1 w6", "seven"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
