package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/engine/model"
)

// A faultyDecoder changes what a fake one heard.
type faultyDecoder struct {
	fakeDecoder
	fault func(model.Request, *model.Transcript)
}

func (d *faultyDecoder) Transcribe(ctx context.Context, r model.Request) (model.Transcript, error) {
	t, err := d.fakeDecoder.Transcribe(ctx, r)
	d.fault(r, &t)
	return t, err
}

// sentencesOf splits words at their pauses.
func sentencesOf(words []model.Word) (all [][]model.Word) {
	for i, w := range words {
		if i == 0 || duration(w.Start-words[i-1].End) > 200*ms {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], w)
	}
	return all
}

var liveAndFile = []StreamConfig{{EndpointAuto: true}, {EndpointAuto: true, FinalsOnly: true, Wait: true}}

func TestSentencesThatTheModelSkipsAreDecodedAgain(t *testing.T) {
	for name, keep := range map[string]func([][]model.Word) []model.Word{
		"only the first": func(all [][]model.Word) []model.Word { return all[0] },
		"only the last":  func(all [][]model.Word) []model.Word { return all[len(all)-1] },
		"not the middle": func(all [][]model.Word) []model.Word { return slices.Concat(all[0], all[len(all)-1]) },
	} {
		for _, cfg := range liveAndFile {
			synctest.Test(t, func(t *testing.T) {
				d := &faultyDecoder{fakeDecoder{fixed: 20 * ms}, func(_ model.Request, t *model.Transcript) {
					if all := sentencesOf(t.Words); len(all) > 1 {
						t.Words = keep(all)
					}
				}}
				r, speech := newRig(t, cfg, parts{decoder: d}), new(script)
				for range 12 {
					speech.say(6).pause(480 * ms)
				}
				r.play(speech.pcm)
				r.flush(t)
				if r.text() != speech.text() {
					t.Errorf("%s, finals only %v: %s", name, cfg.FinalsOnly, r.text())
				}
			})
		}
	}
}

func TestABreathIsNotGivenWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &faultyDecoder{fault: func(r model.Request, t *model.Transcript) {
			if len(t.Words) == 0 {
				t.Words = []model.Word{{Text: " Thank", Probability: 0.9}, {Text: " you.", Probability: 0.9}}
			}
		}}
		r, speech := newRig(t, liveAndFile[1], parts{decoder: d}), new(script).say(4).level(soft, 800*ms).say(4)
		r.play(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() || len(d.windows) != 2 {
			t.Errorf("%d attempts gave %s", len(d.windows), r.text())
		}
	})
}

func TestAShortSentenceKeepsItsLanguage(t *testing.T) {
	chinese := map[string]string{" 8": "你", " 9": "好", " 10": "吗?"}
	translate := func(r model.Request, t *model.Transcript) {
		english := slices.ContainsFunc(t.Words, func(w model.Word) bool { return chinese[w.Text] == "" })
		if len(t.Words) > 0 && len(r.Said) == 0 && !english {
			t.Heard = "zh"
		}
		t.Language = cmp.Or(r.Language, t.Heard)
		for i, w := range t.Words {
			if text := chinese[w.Text]; text != "" && t.Language == "zh" {
				t.Words[i].Text = text
			} else if text != "" {
				t.Words[i].Probability = 0.4
			}
		}
	}
	for _, pause := range []time.Duration{480 * ms, 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, liveAndFile[1], parts{decoder: &faultyDecoder{fault: translate}})
			r.play(new(script).say(8).pause(pause).say(3).pause(pause).say(2).pcm)
			r.flush(t)
			if got := strings.ReplaceAll(r.text(), "？ ", "？"); got != "0 1 2 3 4 5 6 7 你好吗？11 12" {
				t.Errorf("between pauses of %v: %s", pause, got)
			}
		})
	}
}

func TestRepeatedDigitsAreCountedAgain(t *testing.T) {
	for spelled, want := range map[string]string{" 5, 5, 1, 0, 0, 0, 7": "5510007", " 5, 5, 2, 0, 0, 0, 7": "551007"} {
		synctest.Test(t, func(t *testing.T) {
			d := &faultyDecoder{fault: func(r model.Request, t *model.Transcript) {
				t.Words[0].Text, t.Words[0].Probability = " 551007", 0.4
				if r.Digits {
					t.Words[0].Text = spelled
				}
			}}
			r := newRig(t, liveAndFile[1], parts{decoder: d})
			r.play(new(script).say(1).pcm)
			r.flush(t)
			if r.text() != want {
				t.Errorf("spelled as%s, it became %s", spelled, r.text())
			}
		})
	}
}

func TestAFirstWordPlacedAtASkippedSentenceStaysWithItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &faultyDecoder{fault: func(_ model.Request, t *model.Transcript) {
			if all := sentencesOf(t.Words); len(all) > 1 {
				skipped := all[0][0]
				skipped.Text, t.Words = all[1][0].Text, all[1]
				t.Words[0] = skipped
			}
		}}
		r, speech := newRig(t, liveAndFile[1], parts{decoder: d}), new(script).say(6).pause(480*ms).say(6)
		r.play(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() {
			t.Errorf("text = %s", r.text())
		}
	})
}

func TestADoubtfulLastWordIsHeardOut(t *testing.T) {
	for _, cfg := range liveAndFile {
		synctest.Test(t, func(t *testing.T) {
			const wordEnd = 4*wordLength + 480*ms // the detector misses the last of it
			d := &faultyDecoder{fault: func(r model.Request, t *model.Transcript) {
				last := len(t.Words) - 1
				if last >= 0 && t.Words[last].Text == " 3" && duration(r.Clips[len(r.Clips)-1].End()) < wordEnd {
					t.Words[last].Text, t.Words[last].Probability = " half", 0.2
				}
			}}
			r, speech := newRig(t, cfg, parts{decoder: d}), new(script).say(4).pause(2*time.Second)
			r.play(speech.pcm)
			if r.text() != speech.text() {
				t.Errorf("finals only %v: %s", cfg.FinalsOnly, r.text())
			}
		})
	}
}

func TestABreathIsListenedToOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var listened int
		d := &faultyDecoder{fault: func(r model.Request, t *model.Transcript) {
			if len(t.Words) == 0 && r.Listen {
				listened++
			}
			for i := range t.Words { // which keeps the phrase open for several passes
				t.Words[i].Probability = 0.65
			}
		}}
		r, speech := newRig(t, liveAndFile[0], parts{decoder: d}), new(script).say(2).level(soft, 640*ms)
		for range 3 {
			speech.say(1).pause(224 * ms)
		}
		r.play(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() || listened != 1 {
			t.Errorf("%d attempts at the breath, and the text %s", listened, r.text())
		}
	})
}

func TestNoiseIsNotThankedFor(t *testing.T) {
	for noSpeech, want := range map[float32]string{0.7: "0 1 2 3", 0.2: "0 1 2 3 Thank you."} {
		synctest.Test(t, func(t *testing.T) {
			d := &faultyDecoder{fault: func(r model.Request, t *model.Transcript) {
				if len(t.Words) == 0 {
					t.Words = []model.Word{{Text: " Thank", Probability: 0.25}, {Text: " you.", Probability: 1}}
				}
				if len(r.Said) == 0 { // speech in front of the noise hides it
					t.NoSpeech = noSpeech
				}
			}}
			r := newRig(t, liveAndFile[1], parts{decoder: d})
			r.play(new(script).say(4).pause(2*time.Second).level(soft, 800*ms).pcm)
			r.flush(t)
			if r.text() != want {
				t.Errorf("with no speech %v likely: %s", noSpeech, r.text())
			}
		})
	}
}
