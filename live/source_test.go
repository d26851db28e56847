package live_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/capture"
	"captions/ledger"
	"captions/live"
)

// A bareSource tells only its format and its samples. With a failure, it ends in that.
type bareSource struct {
	capture.Source
	failure error
}

func (*bareSource) Info() capture.Info {
	return capture.Info{Format: capture.Format{Rate: capture.Rate, Channels: 1}}
}

func (s *bareSource) Read(ctx context.Context) (capture.Block, error) {
	block, err := s.Source.Read(ctx)
	if err != nil && s.failure != nil {
		err = s.failure
	}
	return capture.Block{Samples: block.Samples}, err
}

func TestABlockNeedsOnlyItsSamples(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := saying(t, []int{1, 2})
		o.Source = &bareSource{Source: o.Source}
		run, err := live.Run(t.Context(), o)
		if err != nil || !slices.Equal(texts(run.Utterances), []string{"w1 w2"}) {
			t.Fatalf("%+v, %v", run, err)
		}
		if wait, _ := run.Summary.Median("final.capture"); wait != 20 || run.Header.Input.Name == "" {
			t.Errorf("capture takes %v ms in %q, want a block's 20", wait, run.Header.Input.Name)
		}
	})
}

func TestASourceThatFailsKeepsItsWordsAndSaysWhy(t *testing.T) {
	for _, failure := range []error{errors.New("my call: hung up"), fmt.Errorf("my call: %w", context.DeadlineExceeded)} {
		synctest.Test(t, func(t *testing.T) {
			o := saying(t, []int{1, 2})
			o.Source = &bareSource{Source: o.Source, failure: failure}
			run, err := live.Run(t.Context(), o)
			if err == nil || !strings.Contains(err.Error(), failure.Error()) || len(run.Utterances) != 1 {
				t.Errorf("after %q: %q, %v", failure, texts(run.Utterances), err)
			}
		})
	}
}

func TestAStageThatReturnsEarlyIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := saying(t, []int{1, 2})
		o.Stages = []live.Stage{func(in <-chan live.Update, out chan<- live.Update) { out <- <-in }}
		run, err := live.Run(t.Context(), o)
		if err == nil || !strings.Contains(err.Error(), "Stages[0] returned early") || len(run.Utterances) != 1 {
			t.Errorf("%q, %v", texts(run.Utterances), err)
		}
	})
}

func TestASlowCallbackChangesNoWait(t *testing.T) {
	var waits []ledger.Millis
	for _, delay := range []time.Duration{0, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			o := saying(t, []int{1, 2}, []int{3})
			o.OnCaption = func(live.Caption) { time.Sleep(delay) }
			run, err := live.Run(t.Context(), o)
			if err != nil {
				t.Fatal(err)
			}
			waits = append(waits, *run.Summary.Metrics["speech_end_to_final"].Max)
		})
	}
	if waits[0] != waits[1] {
		t.Errorf("the longest wait went from %v to %v ms", waits[0], waits[1])
	}
}

func TestAContextThatHasEndedIsNotBlamedOnTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := live.Run(ctx, saying(t, []int{1}))
		if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "cannot reach") {
			t.Error(err)
		}
	})
}
