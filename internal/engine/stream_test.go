package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// sentence is speech from 960 to 2560 ms, whose endpoint fires at 3072 ms.
func sentence() *script { return new(script).pause(960 * ms).say(5).pause(2 * time.Second) }

func TestFinalIsDecodedDuringTheSilenceWait(t *testing.T) {
	for _, c := range []struct{ compute, hidden, at time.Duration }{
		{compute: 100 * ms, hidden: 100 * ms, at: 3072 * ms},
		{compute: 600 * ms, hidden: 416 * ms, at: 3256 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &fakeDecoder{fixed: 10 * ms}
			r := newRig(t, StreamConfig{}, parts{decoder: d})
			audio := sentence().pcm
			r.play(audio[:samples(2624*ms)])
			synctest.Wait()
			d.fixed = c.compute
			r.play(audio[samples(2624*ms):])

			want := timedResult{at: c.at,
				Text: "0 1 2 3 4", Final: true, Reason: ReasonSilence, Language: "en",
				Start: 760 * ms, End: 2656 * ms, Consumed: 2656 * ms, Endpoint: 3072 * ms, Compute: c.compute, Hidden: c.hidden,
			}
			if finals := r.finals(); len(finals) != 1 || finals[0] != want {
				t.Errorf("finals = %+v\nwant %+v", finals, want)
			}
		})
	}
}

func TestSpeechAtTheVeryStartIsHeardAfterSilence(t *testing.T) {
	for pause, want := range map[time.Duration]time.Duration{0: leastLead, 128 * ms: leastLead - 128*ms, 960 * ms: 0} {
		synctest.Test(t, func(t *testing.T) {
			d := new(fakeDecoder)
			r := newRig(t, StreamConfig{SpeechPad: 384 * ms, FinalsOnly: true}, parts{decoder: d})
			r.play(new(script).pause(pause).say(3).pcm)
			r.flush(t)
			if !slices.Equal(d.leads, []time.Duration{want}) || r.text() != "0 1 2" {
				t.Errorf("after %v: %q was heard after %v, want %v", pause, r.text(), d.leads, want)
			}
		})
	}
}

func TestFirstPartialAccountsForItsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 30 * ms}})
		r.play(sentence().pcm)
		want := timedResult{at: 1086 * ms,
			Text: "0", Language: "en", Start: 760 * ms, End: 1056 * ms, Consumed: 1056 * ms, Window: 96 * ms, Compute: 30 * ms,
		}
		if got := r.partials()[0]; got != want {
			t.Errorf("first partial = %+v\nwant %+v", got, want)
		}
		if notices := r.told(NoteLanguage); len(notices) != 1 || !strings.Contains(notices[0].Text, "English") {
			t.Errorf("language notices = %v, want one for English", notices)
		}
	})
}

func TestFinalsOnlyDecodesOnceAfterTheEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &fakeDecoder{fixed: 100 * ms}
		r := newRig(t, StreamConfig{FinalsOnly: true}, parts{decoder: d})
		r.play(sentence().pcm)
		if f := r.finals()[0]; len(d.windows) != 1 || len(r.partials()) != 0 || f.at != 3172*ms || f.Hidden != 0 || f.Queue != 0 {
			t.Errorf("%d passes gave %+v", len(d.windows), r.results)
		}
	})
}

func TestAPauseCancelsThePartial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &fakeDecoder{fixed: 300 * ms}
		r := newRig(t, StreamConfig{}, parts{decoder: d})
		r.play(new(script).say(1).pause(time.Second).pcm)
		if len(d.windows) != 3 || !d.windows[0].cancelled || !d.windows[1].cancelled || r.finals()[0].at != 832*ms {
			t.Errorf("passes %+v gave %+v", d.windows, r.results)
		}
	})
}

func TestSilenceAndClicksAreNotDecoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &fakeDecoder{}
		r := newRig(t, StreamConfig{}, parts{decoder: d})
		r.play(new(script).pause(960*ms).level(0.5, 64*ms).pause(time.Second).level(float32(math.NaN()), time.Second).pause(time.Minute).pcm)
		r.flush(t)
		if held := duration(int64(len(r.audio.recent.PCM))); len(d.windows) != 0 || len(r.results) != 0 || held > 2*time.Second {
			t.Errorf("%d passes gave %v, and %v of silence is held", len(d.windows), r.results, held)
		}
	})
}

func TestFlushKeepsTheLastWordAndTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 50 * ms}})
		audio := new(script).say(3).pause(960 * ms).say(1).pcm
		r.play(audio[:samples(670*ms)]) // 30 ms into the third word, in mid-frame
		r.flush(t)
		if f := r.finals(); len(f) != 1 || f[0].Text != "0 1 2" || f[0].Reason != ReasonFlush || f[0].End != 670*ms {
			t.Fatalf("finals = %+v", f)
		}
		r.play(make([]float32, samples(1250*ms)))
		r.play(audio[samples(1920*ms):samples(1984*ms)]) // shorter than MinSpeech
		r.flush(t)
		if f := r.finals(); len(f) != 2 || f[1].Text != "3" || f[1].Utterance != 1 || f[1].End != 1984*ms {
			t.Errorf("finals = %+v", f)
		}
	})
}

func TestPartialsCostTheSameThroughALongSentence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &fakeDecoder{fixed: 20 * ms}
		r := newRig(t, StreamConfig{}, parts{decoder: d})
		speech := new(script).say(35)
		r.play(speech.pcm)
		for _, w := range d.windows {
			if w.length > 4*time.Second {
				t.Errorf("a partial decoded %v", w.length)
			}
		}
		partials := r.partials()
		if last := partials[len(partials)-1].Text; !strings.HasPrefix(speech.text(), last) || len(strings.Fields(last)) < 33 {
			t.Errorf("last partial = %q", last)
		}
	})
}

func TestEveryWordComesOutOnceAndInOrder(t *testing.T) {
	for seed := range uint64(12) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			speech := new(script)
			for range 6 {
				speech.pause(time.Duration(random.IntN(1200)) * ms).say(1 + random.IntN(50))
			}
			cfg := StreamConfig{EndpointSilence: time.Duration(random.IntN(1500)) * ms, SpeechPad: time.Duration(random.IntN(500)) * ms}
			cfg.EndpointAuto = seed%2 == 0
			r := newRig(t, cfg, parts{decoder: &fakeDecoder{fixed: 20 * ms, rate: random.Float64() / 8, finished: random.Float32()}})
			for pcm := speech.pcm; len(pcm) > 0; {
				n := min(len(pcm), 1+random.IntN(3000))
				time.Sleep(duration(int64(n)))
				r.Feed(pcm[:n])
				pcm = pcm[n:]
			}
			r.flush(t)

			if r.text() != speech.text() {
				t.Errorf("seed %d: text = %s", seed, r.text())
			}
			var number int
			var covered time.Duration
			for _, x := range r.results {
				if x.Utterance != number || x.Start < covered || x.End <= x.Start || x.Consumed < x.End || x.Consumed > x.at ||
					x.End-x.Start > longestUtterance+2*time.Second || x.Hidden > x.Compute || (x.Final && x.Endpoint < x.Consumed) {
					t.Errorf("seed %d: after %d finals up to %v: %+v", seed, number, covered, x)
				}
				if x.Final {
					number, covered = number+1, x.End
				}
			}
		})
	}
}

func TestLongSpeechIsCutAtItsPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 20 * ms}})
		r.play(new(script).say(25).pause(256 * ms).say(25).pcm)
		if f := r.finals()[0]; f.Reason != ReasonLength || f.End < 8000*ms || f.End > 8256*ms || !strings.HasSuffix(f.Text, " 24") {
			t.Errorf("first final = %+v", f)
		}
	})
}

func TestAFailedDecodeIsReportedAndTheStreamGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, broken := &fakeDecoder{fixed: 20 * ms}, errors.New("out of memory")
		r := newRig(t, StreamConfig{}, parts{decoder: d})
		d.fail(broken)
		r.play(sentence().pcm)
		if err, notices := r.Flush(), r.told(NoteError); !errors.Is(err, broken) || len(notices) != 1 || notices[0].End != 2656*ms {
			t.Errorf("Flush = %v with notices %v", err, notices)
		}
		d.fail(nil)
		r.play(sentence().pcm)
		r.flush(t)
		if r.text() != "0 1 2 3 4" {
			t.Errorf("text = %q", r.text())
		}
	})
}

func TestCloseReleasesFlushAndFeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, StreamConfig{Wait: true}, parts{decoder: &fakeDecoder{fixed: time.Hour}})
		var wg sync.WaitGroup
		wg.Go(func() { r.Feed(new(script).say(200).pcm) })
		synctest.Wait()
		wg.Go(func() {
			if err := r.Flush(); !errors.Is(err, errClosed) {
				t.Errorf("Flush = %v", err)
			}
		})
		synctest.Wait()
		r.Close()
		wg.Wait()
		if time.Since(r.began) != 0 || len(r.results) != 0 {
			t.Errorf("closing took %v and gave %v", time.Since(r.began), r.results)
		}
	})
}

func TestFinalsGoAheadOfOtherStreamsPartials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cores := newGate(1)
		talking := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 50 * ms}, gate: cores})
		done := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: 50 * ms}, gate: cores})
		if err := cores.enter(t.Context(), partialPass); err != nil {
			t.Fatal(err)
		}
		talking.Feed(new(script).say(2).pcm)
		synctest.Wait()
		done.Feed(sentence().pcm)
		time.Sleep(10 * ms)
		cores.leave()
		time.Sleep(time.Second)
		if final, partial := done.finals()[0], talking.partials()[0]; final.Queue != 10*ms || partial.Queue != 60*ms {
			t.Errorf("the final queued for %v and the partial for %v", final.Queue, partial.Queue)
		}
	})
}

func TestWaitingForACoreDoesNotAlsoPutOffTheNextPartial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const streams, cost = 8, 60 * ms // a round of all takes 480 ms
		cores := newGate(1)
		var rigs []*rig
		var playing sync.WaitGroup
		for range streams {
			r := newRig(t, StreamConfig{}, parts{decoder: &fakeDecoder{fixed: cost}, gate: cores})
			rigs = append(rigs, r)
			playing.Go(func() { r.play(new(script).say(20).pcm) })
		}
		playing.Wait()
		for _, r := range rigs {
			partials := r.partials()
			if len(partials) < 8 {
				t.Fatalf("a stream had %d partials", len(partials))
			}
			for i := 1; i < len(partials); i++ {
				if gap := partials[i].Consumed - partials[i-1].Consumed; gap > 2*streams*cost {
					t.Errorf("%v passed without a partial", gap)
				}
			}
		}
	})
}

func TestPartialsThinOutOnlyAsStreamsFillTheCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cores := newGate(2)
		var shares []float64
		for range 20 {
			shares = append(shares, cores.partialShare(new(Stream)))
		}
		time.Sleep(crowdMemory + ms)
		if later := cores.partialShare(new(Stream)); shares[4] != partialShare || shares[7] >= partialShare ||
			shares[7] <= crowdedShare || shares[19] != crowdedShare || later != partialShare {
			t.Errorf("the shares are %v, and %v once the others are silent", shares, later)
		}
	})
}

func TestAQuickerModelMakesThePartialsAndNeverAFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finals, partials := &fakeDecoder{rate: 0.2}, &fakeDecoder{fixed: 10 * ms}
		r, speech := newRig(t, StreamConfig{}, parts{decoder: finals, partialDecoder: partials}), sentence()
		r.play(speech.pcm)
		r.flush(t)
		open := func(w window) bool { return w.open }
		if r.text() != speech.text() || len(partials.windows) < 3 || slices.ContainsFunc(finals.windows, open) ||
			slices.ContainsFunc(partials.windows, func(w window) bool { return !w.open }) {
			t.Errorf("text %q; finals' windows %+v, partials' %+v", r.text(), finals.windows, partials.windows)
		}
		if rate := r.pace.rate(); rate < 0.19 {
			t.Errorf("the pace is %v, not that of the finals", rate)
		}
	})
}
