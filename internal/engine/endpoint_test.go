package engine

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/engine/model"
	"captions/settings"
)

func TestTheWaitFollowsTheWords(t *testing.T) {
	const speech = 4 * time.Second
	wait := func(length, gap time.Duration, finished, probability float32) time.Duration {
		u := utterance{speechEnd: samples(length), longestGap: samples(gap)}
		return u.silenceNeeded([]model.Word{{Finished: finished, Probability: probability, First: u.speechEnd - 1}})
	}
	usual := wait(speech, 0, 0.8, 1)
	for name, longer := range map[string]time.Duration{
		"a comma is likely":         wait(speech, 0, 0.3, 1),
		"the last word is doubtful": wait(speech, 0, 0.8, 0.1),
		"it is a fragment":          wait(500*ms, 0, 0.8, 1),
		"the speaker paused before": wait(speech, 480*ms, 0.8, 1),
	} {
		if longer <= usual || longer > longestWait {
			t.Errorf("the wait is %v when %s, and %v otherwise", longer, name, usual)
		}
	}
	if sure, never := wait(speech, 0, 0.99, 1), wait(speech, 0, 0, 0); sure != shortestWait || never != longestWait {
		t.Errorf("waits run from %v to %v", sure, never)
	}
}

func TestDecodingIsNeverCountedAsSilence(t *testing.T) {
	const speechEnd = 2560 * ms
	for compute, want := range map[time.Duration]struct{ at, hidden time.Duration }{
		40 * ms:   {shortestWait, 40 * ms},
		100 * ms:  {232 * ms, 28 * ms},         // a lull pass from 32 ms, and then the whole
		1200 * ms: {shortestWait + 1200*ms, 0}, // longer than the longest wait
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &fakeDecoder{fixed: 10 * ms, finished: 0.99}
			r := newRig(t, StreamConfig{EndpointAuto: true, SpeechPad: settings.DefaultSpeechPad}, parts{decoder: d})
			audio := sentence().pcm
			r.play(audio[:samples(speechEnd-frameLength)])
			time.Sleep(20 * ms)
			synctest.Wait()
			d.fixed = compute
			r.play(audio[samples(speechEnd-frameLength):])
			f := r.finals()
			if len(f) != 1 || f[0].Endpoint != speechEnd+shortestWait || f[0].Consumed > f[0].Endpoint ||
				f[0].at != speechEnd+20*ms+want.at || f[0].Hidden != want.hidden {
				t.Errorf("with passes of %v, finals = %+v", compute, f)
			}
		})
	}
}

func TestOnlyAFinishedSentenceEndsAtAShortPause(t *testing.T) {
	for _, c := range []struct {
		cfg      StreamConfig
		finished float32
		finals   int
	}{
		{StreamConfig{EndpointAuto: true}, 0.99, 2},
		{StreamConfig{EndpointAuto: true}, 0.1, 1},
		{StreamConfig{EndpointAuto: true, FinalsOnly: true}, 0.99, 1},
		{StreamConfig{EndpointSilence: 500 * ms}, 0.99, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.cfg, parts{decoder: &fakeDecoder{fixed: 30 * ms, finished: c.finished}})
			speech := new(script).say(8).pause(320 * ms).say(8).pause(2 * time.Second)
			r.play(speech.pcm)
			ends := slices.DeleteFunc(r.finals(), func(f timedResult) bool { return f.Reason == ReasonLength })
			if len(ends) != c.finals || r.text() != speech.text() {
				t.Errorf("%+v gave %+v", c, r.finals())
			}
		})
	}
}

func TestNoPassIsRushedWhileStreamsCompete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cores, d := newGate(2), &fakeDecoder{fixed: 30 * ms}
		r := newRig(t, StreamConfig{}, parts{decoder: d, gate: cores})
		if err := cores.enter(t.Context(), partialPass); err != nil {
			t.Fatal(err)
		}
		r.play(sentence().pcm)
		cores.leave()
		if d.rushed != 0 {
			t.Errorf("%d passes were rushed beside another stream's", d.rushed)
		}
		r.play(new(script).pause(crowdMemory).say(5).pause(time.Second).pcm)
		if d.rushed == 0 {
			t.Error("no pass was rushed once the stream was alone")
		}
	})
}

func TestAPromptDoesNotLengthenTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var prompted bool
		d := &faultyDecoder{fakeDecoder{fixed: 10 * ms, finished: 0.99}, func(r model.Request, t *model.Transcript) {
			if len(r.Before) > 0 {
				prompted, t.Words[len(t.Words)-1].Finished = true, 0.3
			}
		}}
		r := newRig(t, StreamConfig{EndpointAuto: true, SpeechPad: settings.DefaultSpeechPad}, parts{decoder: d})
		r.play(new(script).say(8).pause(6 * wordLength).say(8).pause(6 * wordLength).pcm)
		f := r.finals()
		if !prompted || f[len(f)-1].Endpoint != 22*wordLength+shortestWait {
			t.Errorf("prompted %v, finals = %+v", prompted, f)
		}
	})
}
