package pipeline_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/ledger"
)

// faulty returns a rig whose faults are installed, after adjust has had its say.
func faulty(t *testing.T, speech *script, recognizer fake, adjust func(*rig)) (*rig, *faults, *host) {
	h, f := newHost(t, recognizer), new(faults)
	r := newRig(speech, h.as("primary"))
	r.block = 100 * ms
	if adjust != nil {
		adjust(r)
	}
	f.install(t, r)
	return r, f, h
}

// onlyOutage insists on one outage, and on no diagnosis that blames anything else.
func onlyOutage(t *testing.T, run *ledger.Run, part ledger.Part) ledger.Outage {
	t.Helper()
	s := &run.Summary
	if len(s.Outages) != 1 || s.Outages[0].Part != part || s.Diagnoses[0].Name != "outage" {
		t.Fatalf("want one outage of the %s, got %v and %v", part, s.Outages, s.Diagnoses)
	}
	for _, d := range s.Diagnoses[1:] {
		if !strings.Contains(d.Cause, "outage of the "+string(part)) {
			t.Errorf("also blamed: %v", d)
		}
	}
	return s.Outages[0]
}

func near(got ledger.Millis, want time.Duration) bool { return (got.Duration() - want).Abs() <= 300*ms }

func TestAFileLosesNothingToACutEveryTwoSeconds(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	synctest.Test(t, func(t *testing.T) {
		r, _, h := faulty(t, talk(28, 12), fake{factor: 0.2}, (*rig).asFile)
		for cut := range 30 {
			time.AfterFunc(time.Duration(cut+1)*2*time.Second, h.reset)
		}
		if s := r.runWhole(t).Summary; s.Lost != 0 || s.Disconnects < 10 {
			t.Errorf("lost %v ms to %d cuts", s.Lost, s.Disconnects)
		}
	})
}

func TestAFileGetsThroughUtterancesThatOutlastAConnection(t *testing.T) {
	// A sentence of 9.6 s takes about twice as long to decode as a connection lasts.
	for life, factor := range map[time.Duration]float64{2 * time.Second: 0.4, 6 * time.Second: 1.2} {
		synctest.Test(t, func(t *testing.T) {
			r, _, h := faulty(t, talk(2, 40), fake{factor: factor}, (*rig).asFile)
			record := r.onEvent
			r.onEvent = func(e ledger.Event) {
				record(e)
				if e.Type == ledger.TypeConnect {
					time.AfterFunc(life, h.reset)
				}
			}
			if s := r.runWhole(t).Summary; s.Lost != 0 || s.Utterances > 6 || len(r.eventsOf(ledger.TypeNote)) != 1 {
				t.Errorf("cut every %v: lost %v ms, in %d utterances", life, s.Lost, s.Utterances)
			}
		})
	}
}

func TestOurOwnPauseIsNoDeadServer(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for _, adjust := range []func(*rig){(*rig).asFile, nil} {
		synctest.Test(t, func(t *testing.T) {
			r, f, _ := faulty(t, talk(12, 12), fake{factor: 0.2}, adjust)
			time.AfterFunc(3*time.Second, func() { f.process.shut(10 * time.Second) })
			run := r.runWhole(t)
			o := onlyOutage(t, run, ledger.PartProcess)
			if !near(o.Length, 10*time.Second) || run.Summary.Disconnects != 0 || o.Lost != 0 {
				t.Errorf("%v, with %d disconnects", o, run.Summary.Disconnects)
			}
		})
	}
}

func TestARestartIsOneOutageAndCatchingUpBelongsToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, f, h := faulty(t, talk(14, 12), fake{factor: 0.6}, nil)
		time.AfterFunc(5*time.Second, func() { f.down.shut(13 * time.Second); h.reset() })
		run := r.runWhole(t)
		o := onlyOutage(t, run, ledger.PartServer)
		if o.Start != 5000 || *o.End < 18_000 || *o.End > 21_000 || o.Lost != 0 ||
			o.Failures < 7 || run.Summary.Disconnects != 1 {
			t.Errorf("%+v, with %d disconnects", o, run.Summary.Disconnects)
		}
		// Two thirds of the talk is speech, and the decoder gains 0.4 s on it each second.
		if share := o.Delayed / o.Length; share < 0.55 || share > 0.8 || *o.CaughtUp < *o.End+o.Length {
			t.Errorf("delayed %v ms of speech, and caught up at %v", o.Delayed, *o.CaughtUp)
		}
		for i, want := range map[int]bool{0: false, 2: true, 13: false} {
			if u := run.Utterances[i]; slices.Contains(u.Marks, ledger.MarkOutage) != want {
				t.Errorf("utterance %d has the marks %v", i, u.Marks)
			}
		}
	})
}

func TestAnOutageCannotHideAServerThatIsTooSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, h := faulty(t, talk(12, 12), fake{factor: 1.3}, nil)
		time.AfterFunc(3*time.Second, h.reset)
		if d := diagnosis(r.run(t), "rising-lag"); d == nil || d.Segment != ledger.Recognition || d.At > 30_000 {
			t.Errorf("got %v", d)
		}
	})
}

func TestAnAlarmComesWithinTwoSecondsAndClears(t *testing.T) {
	const at, length = 4 * time.Second, 25 * time.Second
	for name, test := range map[string]struct {
		part   ledger.Part
		inject func(*faults, *host)
	}{
		"stalled input": {ledger.PartInput, func(f *faults, _ *host) { f.input.shut(length) }},
		"server down":   {ledger.PartServer, func(f *faults, h *host) { f.down.shut(length); h.reset() }},
		"server frozen": {ledger.PartServer, func(f *faults, _ *host) { f.frozen.shut(length) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, f, h := faulty(t, talk(12, 12), fake{factor: 0.1}, func(r *rig) { r.Buffer = time.Minute })
			time.AfterFunc(at, func() { test.inject(f, h) })
			o := onlyOutage(t, r.runWhole(t), test.part)
			var alarmed []time.Duration
			for _, u := range r.updates {
				if len(u.Alarms) > 0 && u.Alarms[0].Name == "outage" {
					alarmed = append(alarmed, u.Event.T.Duration())
				}
			}
			// A lost server is tried again at least every 3 s.
			first, last := alarmed[0], alarmed[len(alarmed)-1]
			if first > at+2*time.Second || last < at+length-time.Second || last > at+length+3*time.Second {
				t.Errorf("%s: the alarm stood from %v to %v", name, first, last)
			}
			if after := r.updates[len(r.updates)-1]; !near(o.Start, at) || o.Delayed < 14_000 || len(after.Alarms) > 0 {
				t.Errorf("%s: %v, and then the alarms %v", name, o, after.Alarms)
			}
		})
	}
}

func TestAServerThatIsGoneForGoodLosesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, f, h := faulty(t, talk(4, 12), fake{}, nil)
		time.AfterFunc(5*time.Second, func() { f.down.shut(time.Hour); h.reset() })
		run, err := r.try()
		// The second sentence begins at 5.34 s.
		o, rest := onlyOutage(t, run, ledger.PartServer), r.script.length-5340*ms
		if err == nil || o.End != nil || !near(o.Lost, rest) || run.Summary.Lost != o.Lost || o.Delayed != 0 {
			t.Errorf("%v, and the run ended with %v; want %v lost", o, err, rest)
		}
	})
}

func TestAServerThatGreetsAndDropsIsGivenUp(t *testing.T) {
	for stopAt, limit := range map[time.Duration]time.Duration{
		time.Hour: 35 * time.Second, 5 * time.Second: 9 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			stop, began := make(chan struct{}), time.Now()
			r, f, _ := faulty(t, talk(2, 12), fake{factor: 0.5}, (*rig).asFile)
			r.Stop = stop
			defer time.AfterFunc(stopAt, func() { close(stop) }).Stop()
			f.dropping.shut(time.Hour)
			run, err := r.try()
			took := time.Since(began)
			if err == nil || !strings.Contains(err.Error(), "keeps dropping") || took > limit {
				t.Errorf("ended with %v after %v", err, took)
			}
			if run.Summary.Lost == 0 || run.Summary.Interrupted != (stopAt < time.Hour) {
				t.Errorf("lost %v ms; interrupted: %v", run.Summary.Lost, run.Summary.Interrupted)
			}
		})
	}
}

func TestAFileGivesUpOnAServerThatNeverGivesAFinal(t *testing.T) {
	for want, cutEvery := range map[string]time.Duration{
		"keeps dropping": 8 * time.Second, "no final for 30s": time.Hour,
	} {
		synctest.Test(t, func(t *testing.T) {
			r, _, h := faulty(t, talk(3, 12), fake{decode: time.Hour}, (*rig).asFile)
			for cut := range 50 {
				defer time.AfterFunc(time.Duration(cut+1)*cutEvery, h.reset).Stop()
			}
			began := time.Now()
			run, err := r.try()
			if err == nil || !strings.Contains(err.Error(), want) || time.Since(began) > time.Minute ||
				run.Summary.Lost == 0 {
				t.Errorf("ended with %v after %v, having lost %v ms", err, time.Since(began), run.Summary.Lost)
			}
		})
	}
}

func TestAFileWaitsForTheBuiltInRecognizerOnASlowMachine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _ := faulty(t, talk(2, 3), fake{decode: 40 * time.Second}, (*rig).asFile)
		r.Primary.Own = true
		if run := r.run(t); run.Summary.Utterances != 2 || run.Summary.Lost != 0 {
			t.Errorf("heard %q, and lost %v ms", transcript(run), run.Summary.Lost)
		}
	})
}

func TestABatchServerMayTakeItsTimeAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		standIn := asrtest.OpenAIHTTP.Start(t, asrtest.Options{TextDelay: 45 * time.Second})
		server := pipeline.Server{
			Dialect: asr.OpenAIHTTP, Target: standIn.Target(),
			Options: asr.Options{EndpointSilence: 500 * ms, MaxLag: 3 * time.Second, ClientEndpoint: true},
		}
		r := newRig(new(script), server)
		speech := slices.Concat(asrtest.Silence(capture.Rate, time.Second), asrtest.Speak(capture.Rate, 1, 2))
		r.asFile()
		r.Source = capture.Unpaced(&recording{speech}, capture.Blocksize{})
		if got := transcript(r.run(t)); got != "w1 w2" {
			t.Errorf("heard %q", got)
		}
	})
}

func TestAMicrophoneThatNeverReturnsLosesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(talk(1, 2).pause(time.Minute), newHost(t, fake{}).as("primary"))
		source := capture.Paced(r.audio(), capture.Blocksize{Duration: 20 * ms})
		r.Source = &outage{Source: source, began: time.Now(), from: 3 * time.Second, to: time.Hour}
		r.Duration = 15 * time.Second
		if o := onlyOutage(t, r.runWhole(t), ledger.PartInput); o.End != nil || !near(o.Lost, 12*time.Second) {
			t.Errorf("got %v", o)
		}
	})
}

func TestAFileThatIsStoppedAfterItWasReadSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _ := faulty(t, talk(4, 12), fake{factor: 0.5}, (*rig).asFile)
		ctx, cancel := context.WithCancel(r.ctx)
		r.ctx = ctx
		time.AfterFunc(3*time.Second, cancel)
		if run, _ := r.try(); !run.Summary.Interrupted || run.Summary.Error != "" || run.Summary.Utterances == 4 {
			t.Errorf("%d utterances; interrupted: %v, with %q",
				run.Summary.Utterances, run.Summary.Interrupted, run.Summary.Error)
		}
	})
}
