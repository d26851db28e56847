package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"captions/internal/engine/onnx"
)

// Forever is the patience of a stream that never holds up a live one.
const Forever = time.Duration(math.MaxInt64)

// Yield makes the stream use only the cores that live streams leave idle. Call it before the first Feed.
//
// A pass is many runs of a graph. Each run waits for a core, and is stopped and made again if a live pass
// needs that core. A run that has been put off for longer than patience goes ahead regardless.
func (s *Stream) Yield(patience time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = func(ctx context.Context, run func(context.Context) error) error {
		return s.gate.whenIdle(ctx, patience, run)
	}
}

// takeTurn waits until a pass may begin. It returns the context to decode under, and what to call after that.
func (s *Stream) takeTurn(ctx context.Context, kind passKind) (_ context.Context, leave func(), err error) {
	if s.turns != nil {
		return onnx.WithTurns(ctx, s.turns), func() {}, nil
	}
	s.unlocked(func() { err = s.gate.enter(ctx, kind) })
	return ctx, s.gate.leave, err
}

// awaitIdle keeps the voice detector of a stream that yields from racing through silence beside live passes.
func (s *Stream) awaitIdle() {
	if s.turns != nil {
		_ = s.turns(s.ctx, func(context.Context) error { return nil }) // it fails only once the stream is closed
	}
}

// A borrower is a run that has an idle core, or waits for one.
type borrower struct {
	patience time.Duration
	admitted chan struct{}
	evict    context.CancelFunc
}

// whenIdle calls run until it has had a core to its end.
func (g *gate) whenIdle(ctx context.Context, patience time.Duration, run func(context.Context) error) error {
	overdue := time.NewTimer(patience)
	defer overdue.Stop()
	for {
		turn, evict := context.WithCancel(ctx)
		b := &borrower{patience, make(chan struct{}), evict}
		g.borrow(b)
		select {
		case <-b.admitted:
			err := run(turn)
			evicted := turn.Err() != nil && ctx.Err() == nil
			g.giveBack(b)
			if err == nil || !evicted {
				return err
			}
		case <-overdue.C:
			g.giveBack(b)
			return run(ctx)
		case <-ctx.Done():
			g.giveBack(b)
			return ctx.Err()
		}
	}
}

func (g *gate) borrow(b *borrower) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hopeful = append(g.hopeful, b)
	slices.SortStableFunc(g.hopeful, func(a, b *borrower) int { return cmp.Compare(a.patience, b.patience) })
	g.lend()
}

func (g *gate) giveBack(b *borrower) {
	b.evict()
	g.mu.Lock()
	defer g.mu.Unlock()
	same := func(other *borrower) bool { return other == b }
	g.hopeful, g.lent = slices.DeleteFunc(g.hopeful, same), slices.DeleteFunc(g.lent, same)
	g.lend()
}

// lend matches the borrowers to the idle cores. The newest are evicted first, as they have least to lose.
func (g *gate) lend() {
	idle := g.free
	if g.rushed {
		idle = max(0, idle-1)
	}
	for len(g.lent) > idle {
		g.lent[len(g.lent)-1].evict()
		g.lent = g.lent[:len(g.lent)-1]
	}
	for len(g.lent) < idle && len(g.hopeful) > 0 {
		close(g.hopeful[0].admitted)
		g.lent, g.hopeful = append(g.lent, g.hopeful[0]), g.hopeful[1:]
	}
}
