package engine

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// besideFile plays a talk, and returns its results. With files, those are decoded meanwhile, and must come out whole.
func besideFile(t *testing.T, cores, files int) (results []timedResult) {
	synctest.Test(t, func(t *testing.T) {
		shared, talk := newGate(cores), new(script)
		for i := range 6 {
			talk.say(3 + 4*i).pause(1500 * ms)
		}
		var decoding sync.WaitGroup
		for range files {
			file := newRig(t, StreamConfig{Wait: true, FinalsOnly: true},
				parts{decoder: &fakeDecoder{fixed: 333 * ms}, gate: shared})
			file.Yield(Forever)
			decoding.Go(func() {
				recording := new(script)
				for range 200 {
					recording.say(3).pause(time.Second)
				}
				file.Feed(recording.pcm)
				if err := file.Flush(); err != nil || file.text() != recording.text() {
					t.Errorf("the file gave %q, %v", file.text(), err)
				}
				if first := file.finals()[0].at; first > duration(int64(len(talk.pcm)))/2 {
					t.Errorf("the file got no turn until %v", first)
				}
			})
		}
		live := newRig(t, StreamConfig{EndpointAuto: true}, parts{decoder: &fakeDecoder{fixed: 41 * ms}, gate: shared})
		live.play(talk.pcm)
		live.flush(t)
		decoding.Wait()
		results = live.results
	})
	return results
}

func TestFilesDoNotDelayALiveStream(t *testing.T) {
	for cores := 1; cores <= 2; cores++ {
		if alone, beside := besideFile(t, cores, 0), besideFile(t, cores, 2); !slices.Equal(alone, beside) {
			t.Errorf("on %d cores, alone:\n%v\nbeside files:\n%v", cores, alone, beside)
		}
	}
}

func TestYieldingRunGivesUpItsCore(t *testing.T) {
	for name, c := range map[string]struct {
		cores    int
		live     passKind
		patience time.Duration
		want     time.Duration
	}{
		"its only core":          {1, partialPass, Forever, 5150 * ms},
		"not a second core":      {2, partialPass, Forever, 100 * ms},
		"both to a rushed pass":  {2, finalPass, Forever, 5150 * ms},
		"only within a patience": {1, partialPass, time.Second, 1100 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			cores := newGate(c.cores)
			file := newRig(t, StreamConfig{Wait: true, FinalsOnly: true},
				parts{decoder: &fakeDecoder{fixed: 100 * ms}, gate: cores})
			file.Yield(c.patience)
			file.Feed(sentence().pcm)
			time.Sleep(50 * ms)
			if err := cores.enter(t.Context(), c.live); err != nil {
				t.Fatal(err)
			}
			time.Sleep(5 * time.Second)
			cores.leave()
			file.flush(t)
			if got := file.finals()[0].at; got != c.want {
				t.Errorf("%s: the final came at %v, want %v", name, got, c.want)
			}
		})
	}
}
