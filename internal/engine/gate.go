package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"captions/internal/finetime"
)

// A gate shares the cores among streams: a few passes run at a time, and the
// rest wait in order of urgency and then of arrival.
type gate struct {
	meter meter

	mu         sync.Mutex
	size, free int
	talking    map[*Stream]time.Time // when each last planned a partial
	waiting    []*waiter
	met        time.Time // when a pass last found another here
	rushed     bool      // a running pass may use more than its share
	// Streams that yield have the cores that are idle, or wait for them; see yield.go.
	lent, hopeful []*borrower
}

// crowdMemory is how long streams count as competing after their passes met.
const crowdMemory = 3 * time.Second

type waiter struct {
	kind     passKind
	admitted chan struct{}
}

func newGate(passes int) *gate {
	return &gate{size: passes, free: passes, talking: map[*Stream]time.Time{}}
}

// crowded reports whether streams compete for the cores, so that none should
// spend more of them to save itself time.
func (g *gate) crowded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return finetime.Since(g.met) < crowdMemory
}

// partialShare notes that a stream's speaker is talking, and returns the share of the time that its partials
// may take. That falls from a lone stream's only as those that talk come to fill the cores.
func (g *gate) partialShare(s *Stream) float64 {
	const forPartials = 0.7 // of the cores; whole passes need the rest
	g.mu.Lock()
	defer g.mu.Unlock()
	g.talking[s] = finetime.Now()
	maps.DeleteFunc(g.talking, func(_ *Stream, at time.Time) bool { return finetime.Since(at) > crowdMemory })
	return min(max(forPartials*float64(g.size)/float64(len(g.talking)), crowdedShare), partialShare)
}

// enter waits for a turn. Unless it fails, leave must follow.
func (g *gate) enter(ctx context.Context, kind passKind) error {
	w := &waiter{kind, make(chan struct{})}
	g.mu.Lock()
	if g.free < g.size {
		g.met = finetime.Now()
	}
	g.waiting = append(g.waiting, w)
	slices.SortStableFunc(g.waiting, func(a, b *waiter) int { return int(b.kind - a.kind) })
	g.admit()
	g.mu.Unlock()

	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(g.waiting, w); i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	} else { // admitted meanwhile
		g.free++
		g.admit()
	}
	return ctx.Err()
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.free++
	g.admit()
}

func (g *gate) admit() {
	defer g.lend()
	g.rushed = g.rushed && g.free < g.size
	for ; g.free > 0 && len(g.waiting) > 0; g.free-- {
		g.rushed = g.rushed || g.waiting[0].kind != partialPass && finetime.Since(g.met) >= crowdMemory
		close(g.waiting[0].admitted)
		g.waiting = slices.Delete(g.waiting, 0, 1)
	}
}
