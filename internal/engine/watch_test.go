package engine

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
)

func TestWatcherSeesEachUtteranceBeginAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 20 * ms}})
		var edges, said []string
		r.Watch(Watcher{
			Began: func(at time.Duration) { edges = append(edges, at.String()) },
			Read: func(reading Reading) {
				n := len(strings.Fields(reading.Text))
				if len(reading.Words.All()) != n || len(reading.Probabilities) != n {
					t.Errorf("%q has words %v and odds %v", reading.Text, reading.Words, reading.Probabilities)
				}
				if reading.Final {
					said = append(said, strings.Fields(reading.Text)...)
				}
				if reading.Final && reading.Reason != ReasonLength {
					edges = append(edges, "end")
				}
			},
		})
		// A long sentence, a noise without words, and a short sentence.
		talk := new(script).pause(320*ms).say(40).pause(1920*ms).level(soft, 640*ms).pause(1920 * ms).say(2)
		r.play(talk.pcm)
		r.flush(t)
		if want := []string{"320ms", "end", "15.04s", "end", "17.6s", "end"}; !slices.Equal(edges, want) {
			t.Errorf("the edges are %v, want %v", edges, want)
		}
		if !slices.Equal(said, talk.words) {
			t.Errorf("the finals are %v", said)
		}
	})
}

func TestReadingGivesEachWordItsOwnProbability(t *testing.T) {
	r := newRig(t, StreamConfig{}, parts{})
	var got Reading
	r.Watch(Watcher{Read: func(reading Reading) { got = reading }})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report(asr.Result{Text: "Go 你好。", Start: new(time.Duration), End: new(time.Second)}, []model.Word{
		{Text: " Go", Tokens: []int{1}, Probability: 0.5}, {Text: " 你好.", Tokens: []int{2, 3}, Probability: 0.25},
	})
	if !slices.Equal(got.Probabilities, []float32{0.5, 0.25, 0.25}) || !slices.Equal(got.Tokens, []int{1, 2, 3}) {
		t.Errorf("got %v and %v", got.Probabilities, got.Tokens)
	}
}
