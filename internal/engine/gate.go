package engine

import (
	"context"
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

func newGate(passes int) *gate { return &gate{size: passes, free: passes} }

// crowded reports whether streams compete for the cores, so that none should
// spend more of them to save itself time.
func (g *gate) crowded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return finetime.Since(g.met) < crowdMemory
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
