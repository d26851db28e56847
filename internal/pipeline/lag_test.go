package pipeline_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/ledger"
)

func diagnosis(run *ledger.Run, name string) *ledger.Diagnosis {
	if i := slices.IndexFunc(run.Summary.Diagnoses, func(d ledger.Diagnosis) bool { return d.Name == name }); i >= 0 {
		return &run.Summary.Diagnoses[i]
	}
	return nil
}

func TestRisingLagIsBlamedOnItsSegmentAndBounded(t *testing.T) {
	for _, test := range []struct {
		blame   ledger.Segment
		factor  float64
		rate    int64
		mostLag ledger.Millis
	}{
		{blame: ledger.Recognition, factor: 1.3, mostLag: 3000},
		// The client's queue is full at 3 s of audio, which this link takes 4.1 s to carry.
		{blame: ledger.Transport, rate: 190_000, mostLag: 4500},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(talk(12, 10), newHost(t, fake{factor: test.factor}).as("primary"))
			r.Primary.Target.Link.Rate = test.rate
			run := r.run(t)
			if d := diagnosis(run, "rising-lag"); d == nil || d.Segment != test.blame || d.At > 10_000 || len(run.Summary.Diagnoses) > 3 {
				t.Fatalf("want %s blamed within 10 s, got %v", test.blame, run.Summary.Diagnoses)
			}
			if lag := *run.Summary.Lag.Max; lag > test.mostLag || run.Summary.Lost == 0 || run.Summary.Valid == run.Summary.Utterances {
				t.Errorf("%s: lag reached %v ms, %v ms lost, %d valid", test.blame, lag, run.Summary.Lost, run.Summary.Valid)
			}
		})
	}
}

func TestHealthyRunHasNoDiagnosis(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(10, 8), newHost(t, fake{factor: 0.3, decode: 100 * ms}).as("primary"))
		r.Primary.Target.Link.Delay, r.Primary.Target.Link.Jitter = 200*ms, 120*ms
		if run := r.runWhole(t); len(run.Summary.Diagnoses) > 0 {
			t.Error(run.Summary.Diagnoses)
		}
	})
}

func TestWaitingLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(12, 10), newHost(t, fake{factor: 1.3}).as("primary"))
		r.Primary.Options.Wait = true
		if lag := *r.runWhole(t).Summary.Lag.Max; lag < 9000 {
			t.Errorf("lag reached only %v ms", lag)
		}
	})
}

func TestStopWithTheRecognizerBehindLosesNoWord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		speech := new(script).pause(time.Second).sentences(1, 30)
		said, stopAt := speech.text(), speech.length-1450*ms
		r := newRig(speech.sentences(3, 5), newHost(t, fake{factor: 1.4}).as("primary"))
		stop := make(chan struct{})
		r.Stop = stop
		time.AfterFunc(stopAt, func() { close(stop) })
		run := r.run(t)
		if got := transcript(run); got != said || !run.Summary.Interrupted || *run.Summary.Lag.Max < 2000 {
			t.Errorf("heard %q with lag %v", got, *run.Summary.Lag.Max)
		}
	})
}

func TestFileThatEndsInSpeechStillWaitsForSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(new(script).pause(time.Second).say(1, 2), newHost(t, fake{}).as("primary"))
		r.Tail = pipeline.NewTail(r.audio(), 3*time.Second)
		r.Source = capture.Paced(r.Tail, capture.Blocksize{Duration: 20 * ms})
		run := r.runWhole(t)
		if silence := median(t, run, "final.silence_wait"); silence != 500 || run.Summary.Audio > 2000 {
			t.Errorf("silence wait %v ms in %v ms of audio", silence, run.Summary.Audio)
		}
	})
}

func TestClientEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(3, 4), newHost(t, fake{decode: 30 * ms}).as("primary"))
		r.Primary.Options.ClientEndpoint, r.Primary.Options.EndpointSilence = true, 300*ms
		run := r.runWhole(t)
		if silence, converge := median(t, run, "final.silence_wait"), median(t, run, "final.converge"); silence < 300 || silence > 320 || converge != 30 {
			t.Errorf("silence wait %v ms, converge %v ms", silence, converge)
		}
		if marks := run.Utterances[1].Marks; len(marks) > 0 {
			t.Errorf("marks %v", marks)
		}
	})
}

// outage is a device that is away between two times.
type outage struct {
	capture.Source
	began    time.Time
	from, to time.Duration
	reported bool
}

func (o *outage) Read(ctx context.Context) (capture.Block, error) {
	if !o.reported && time.Since(o.began) >= o.from {
		o.reported = true
		return capture.Block{}, capture.ErrStalled
	}
	var lost time.Duration
	for {
		b, err := o.Source.Read(ctx)
		if at := time.Since(o.began); err != nil || at <= o.from || at > o.to {
			b.Lost = lost
			return b, err
		}
		lost += time.Duration(b.Frames) * samplePeriod
	}
}

func TestDeviceOutageKeepsLaterTimesTrue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(1, 2).pause(4*time.Second).sentences(1, 2), newHost(t, fake{}).as("primary"))
		r.Source = &outage{Source: capture.Paced(r.audio(), capture.Blocksize{Duration: 20 * ms}), began: time.Now(), from: 3 * time.Second, to: 6 * time.Second}
		run := r.runWhole(t)
		if u := run.Utterances[1]; run.Summary.Lost != 3000 || u.Audio.Start != 6940 || !u.Valid || *u.SpeechEndToFinal != 500 {
			t.Errorf("lost %v ms, then %+v", run.Summary.Lost, u)
		}
		if notes := r.eventsOf(ledger.TypeNote); len(notes) != 2 || notes[0].Note.Kind != ledger.NoteDevice {
			t.Errorf("notes %v", notes)
		}
	})
}
