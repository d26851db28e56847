package engine

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
)

const tooSlow = 1.3 // seconds for each second of audio

func TestSlowDecoderDropsAnnouncedSpeechAndHoldsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: tooSlow}})
		speech := new(script).say(400)
		r.play(speech.pcm)
		r.flush(t)

		if r.worstLag > defaultMaxLag || len(r.partials()) > 1 {
			t.Errorf("lag reached %v, with %d partials", r.worstLag, len(r.partials()))
		}
		dropped, words := r.told(asr.NoteDropped), strings.Fields(r.text())
		if len(dropped) == 0 || len(words) < 400*7/10 {
			t.Errorf("%d words came out with %d drops; the decoder can manage 77%%", len(words), len(dropped))
		}
		for i, word := range speech.words {
			at := time.Duration(i)*wordLength + wordLength/2
			if !slices.Contains(words, word) && !slices.ContainsFunc(dropped, func(n asr.Note) bool { return n.Start <= at && at < n.End }) {
				t.Errorf("word %s was lost unannounced", word)
			}
		}
		for _, f := range r.finals() {
			if first, _ := strconv.Atoi(strings.Split(f.Text, " ")[0]); f.Text != "" && (f.Start-time.Duration(first)*wordLength).Abs() > wordLength {
				t.Errorf("%q is placed at %v", f.Text, f.Start)
			}
		}
	})
}

func TestSlowDecoderKeepsUpBySheddingSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: tooSlow}})
		speech := new(script)
		for range 100 {
			speech.say(1).pause(448 * ms) // too short to end the utterance
		}
		r.play(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() || r.worstLag > defaultMaxLag {
			t.Errorf("lag reached %v; text = %s", r.worstLag, r.text())
		}
	})
}

func TestSmallerModelComesBeforeDropping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{
			decoder: &fakeDecoder{rate: tooSlow},
			smaller: func() (model.Decoder, string) { return &fakeDecoder{rate: 0.02}, "tiny" },
		})
		r.play(new(script).say(200).pcm)
		r.flush(t)
		if len(r.told(NoteModel)) != 1 || len(r.told(asr.NoteDropped)) != 0 || r.worstLag > defaultMaxLag {
			t.Errorf("lag reached %v with notices %v", r.worstLag, r.notices)
		}
		if partials := r.partials(); partials[len(partials)-1].at < time.Minute {
			t.Error("partials did not come back")
		}
	})
}

func TestWaitHoldsFeedBackAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{Wait: true}, parts{decoder: &fakeDecoder{rate: tooSlow}})
		speech := new(script).say(200)
		r.play(speech.pcm)
		fed := time.Since(r.began)
		r.flush(t)
		if words := slices.Compact(strings.Fields(r.text())); !slices.Equal(words, speech.words) {
			t.Errorf("text = %s", r.text())
		}
		if drain := time.Since(r.began) - fed; fed < 75*time.Second || drain > 2*defaultMaxLag {
			t.Errorf("64 s were fed in %v, and drained in %v", fed, drain)
		}
	})
}

func TestAFileKeepsItsModelAndItsWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{Wait: true, FinalsOnly: true}, parts{
			decoder: &fakeDecoder{rate: tooSlow},
			smaller: func() (model.Decoder, string) { return &fakeDecoder{}, "tiny" },
		})
		speech := new(script).say(300)
		r.Feed(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() || len(r.told(NoteModel)) != 0 || len(r.finals()) > 16 {
			t.Errorf("%d finals with notices %v: %s", len(r.finals()), r.notices, r.text())
		}
	})
}

func TestFlushDropsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: tooSlow}})
		speech := new(script).say(4).pause(time.Second).say(4).pause(time.Second).say(4).pause(time.Second).say(4)
		r.Feed(speech.pcm)
		r.flush(t)
		if r.text() != speech.text() || time.Since(r.began) < defaultMaxLag {
			t.Errorf("text after %v = %s", time.Since(r.began), r.text())
		}
	})
}

func TestMemoryIsFlatThroughTenMinutesWithoutAPause(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for rate, minutes := range map[float64]int{0.05: 10, tooSlow: 4} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: rate}})
			minute := new(script).say(188).pcm
			heap := func(minutes int) int64 {
				for range minutes {
					r.play(minute)
				}
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return int64(stats.HeapAlloc)
			}
			// A minute of samples is 3.8 MB.
			if early, late := heap(1), heap(minutes-1); late-early > 3<<20 || r.worstLag > defaultMaxLag {
				t.Errorf("rate %v: the heap grew by %d kB, and lag reached %v", rate, (late-early)>>10, r.worstLag)
			}
			runtime.KeepAlive(minute)
		})
	}
}

func TestAudioThatWasHeldUpIsNeverDropped(t *testing.T) {
	for _, keep := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{rate: 0.5}})
			speech := new(script)
			for range 5 {
				speech.say(8).pause(time.Second)
			}
			if keep {
				r.KeepUntil(duration(int64(len(speech.pcm))))
			}
			r.Feed(speech.pcm)
			time.Sleep(time.Minute)
			if whole := r.text() == speech.text(); whole != keep {
				t.Errorf("keep %v: heard %q, with the notices %v", keep, r.text(), r.notices)
			}
		})
	}
}
