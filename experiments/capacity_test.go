package experiments

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// searchLab has a server whose finals are late with more than carries streams.
func searchLab(t *testing.T, start, carries int) *lab {
	l := newLab(t, "streams", strconv.Itoa(start))
	l.Record.Rounds, l.Record.Conditions[0].Streams = 1, start
	l.Record.Capacity = &CapacitySearch{Budgets: []string{"speech_end_to_final.p50<700ms"}, Limit: 12}
	l.adjust = func(s *scene, given map[string]string, _ int) {
		if streams, _ := strconv.Atoi(given["streams"]); streams > carries {
			s.converge[0], s.converge[1] = 400*ms, 400*ms
		}
	}
	return l
}

func TestTheSearchFindsTheMostStreamsFromAnyStart(t *testing.T) {
	for _, start := range []int{1, 7} {
		for _, carries := range []int{0, 1, 5, 7, 11, 40} {
			l := searchLab(t, start, carries)
			if err := l.SearchCapacity(t.Context()); err != nil {
				t.Fatal(err)
			}
			found, want, broken := l.analyse().Capacity, carries, carries+1
			if carries > 12 {
				want, broken = 12, 0
			}
			if !found.Finished || found.Streams != want || found.BrokenAt != broken || len(l.Record.Takes) > 7 {
				t.Errorf("from %d, a server that carries %d gave %+v in %d takes", start, carries, found, len(l.Record.Takes))
			}
		}
	}
}

func TestAnInterruptedSearchSaysSoAndGoesOn(t *testing.T) {
	l := searchLab(t, 1, 5)
	ctx, interrupt := context.WithCancel(t.Context())
	l.OnTake = func(Take) {
		if len(l.Record.Takes) == 2 {
			interrupt()
		}
	}
	err := l.SearchCapacity(ctx)
	if found := l.analyse().Capacity; !errors.Is(err, context.Canceled) || found.Finished || found.Streams != 2 {
		t.Fatalf("got %+v, %v", found, err)
	}
	saved, err := l.Store.Find("last")
	if err != nil {
		t.Fatal(err)
	}
	l.Runner = &Runner{Store: l.Store, Record: saved, Run: l.run}
	if err := l.SearchCapacity(t.Context()); err != nil || l.analyse().Capacity.Streams != 5 {
		t.Errorf("resumed to %+v, %v", l.analyse().Capacity, err)
	}
}

func TestRefusalsAreAResultUnlessNoStreamIsServed(t *testing.T) {
	for _, places := range []int32{3, 0} {
		l := searchLab(t, 5, 99)
		var asked atomic.Int32
		l.Run = func(ctx context.Context, job Job) (string, error) {
			if !job.WarmUp && asked.Add(1) > places {
				return "", fmt.Errorf("%w: it is full", ErrRefused)
			}
			return l.run(ctx, job)
		}
		err := l.Replay(t.Context())
		if places == 0 {
			if !errors.Is(err, ErrRefused) {
				t.Errorf("with no place: %v", err)
			}
			continue
		}
		result := l.analyse()
		e, want := result.Experiments[0], "2 of 5 streams were refused"
		if err != nil || e.Arms[0].Refused != 2 || len(e.Arms[0].Runs) != 3 ||
			!slices.Contains(e.Notes, Note{"refused", want + " at 5, and the figures are those of the rest. The first: it is full."}) {
			t.Errorf("got %v, %+v", err, e)
		}
		if c := result.Capacity; c.BrokenAt != 5 || !strings.Contains(c.Faults[0], want) {
			t.Errorf("the budget was not broken by them: %+v", c)
		}
	}
}

func TestStreamsStartOverTheStagger(t *testing.T) {
	l := searchLab(t, 4, 99)
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var starts []time.Duration
		began := time.Now()
		l.Record.Stagger = DefaultStagger([]Fixture{{Length: time.Hour}, {Length: 8 * time.Second}})
		l.Run = func(ctx context.Context, job Job) (string, error) {
			mu.Lock()
			defer mu.Unlock()
			starts = append(starts, time.Since(began))
			return l.run(ctx, job)
		}
		l.replay(t)
		if want := []time.Duration{0, 0, time.Second / 2, time.Second, 3 * time.Second / 2}; !slices.Equal(starts, want) {
			t.Errorf("the warm-up and the streams began at %v", starts)
		}
	})
}
