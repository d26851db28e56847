package server

import (
	"context"
	"time"
)

// DefaultDrain is how long `captions serve` may take to leave.
const DefaultDrain = 10 * time.Second

// leaveTime is the end of a drain that is kept for goodbyes and for closing.
const leaveTime = time.Second

// A drain is the way in which one call of Serve ends. Each stage is a context that is done from then on.
type drain struct {
	// begun: no one is admitted, and a client moves when its speaker pauses.
	begun context.Context
	// pressing: a client that sends its audio again moves after any phrase.
	pressing context.Context
	// lastCall: every live client moves.
	lastCall context.Context
	// over: routes must return.
	over context.Context
	// cutOff: connections are closed.
	cutOff context.Context
}

// newDrain begins when ctx is done. After release, no further stage begins.
func newDrain(ctx context.Context, limit time.Duration) (d *drain, release func()) {
	held, release := context.WithCancel(context.Background())
	after := func(wait time.Duration) context.Context {
		stage, reach := context.WithCancel(context.Background())
		go func() {
			select {
			case <-ctx.Done():
			case <-held.Done():
				return
			}
			select {
			case <-time.After(wait):
				reach()
			case <-held.Done():
			}
		}()
		return stage
	}
	work := max(0, limit-leaveTime)
	return &drain{
		begun: ctx, pressing: after(work / 2), lastCall: after(work * 3 / 4), over: after(work),
		cutOff: after(work + leaveTime/2),
	}, release
}

// awaitMove closes c.moving at the right moment of a drain, unless the client has left by then.
func (c *Client) awaitMove(left <-chan struct{}) {
	tick := time.NewTicker(pollPeriod)
	defer tick.Stop()
	for !c.mayMove() {
		select {
		case <-tick.C:
		case <-left:
			return
		}
	}
	close(c.moving)
}

func (c *Client) mayMove() bool {
	s := c.stream.Load()
	return s == nil || c.route.resends && c.finished.Load() || c.drain.lastCall.Err() != nil || s.Idle()
}

// noteFinal marks a final after which the client can move. A pause comes first, as
// the next server will hear nothing of what was said before.
func (c *Client) noteFinal(inMidSpeech bool) {
	if c.drain.begun.Err() != nil && !inMidSpeech || c.drain.pressing.Err() != nil {
		c.finished.Store(true)
	}
}
