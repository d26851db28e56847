package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/ledger"
)

// A Pause keeps audio out of a run while its clock goes on. It goes by when each sample was produced, so
// audio that lay in a buffer falls on the right side. The zero value is not paused.
//
// At a pause the session is ended as at the end of the input, which brings the last final at once and
// leaves nothing for a server's idle limit to break. The resume opens another.
type Pause struct {
	mu sync.Mutex
	// periods holds those that capture has not passed. The last has no end while it lasts.
	periods []period
}

type period struct{ from, to time.Time }

// Set pauses or resumes, and reports whether that is a change.
func (p *Pause) Set(paused bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.periods) - 1
	switch {
	case paused == (last >= 0 && p.periods[last].to.IsZero()):
		return false
	case paused:
		p.periods = append(p.periods, period{from: finetime.Now()})
	default:
		p.periods[last].to = finetime.Now()
	}
	return true
}

// mute silences what was paused of a chunk, and reports whether that is its end, and all of it.
func (p *Pause) mute(c capture.Chunk) (end, all bool) {
	if p == nil {
		return false, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	index := func(at time.Time) int {
		if at.IsZero() || !at.Before(c.End) {
			return len(c.PCM)
		}
		return min(samples(max(0, at.Sub(c.Start))), len(c.PCM))
	}
	p.periods = slices.DeleteFunc(p.periods, func(d period) bool { return !d.to.IsZero() && d.to.Before(c.Start) })
	for _, d := range p.periods {
		from, to := index(d.from), index(d.to)
		if from < to {
			clear(c.PCM[from:to])
			end, all = end || to == len(c.PCM), all || to-from == len(c.PCM)
		}
	}
	return end, all
}

// errPaused tells the sender that it has reached a pause.
var errPaused = errors.New("paused")

// pause notes that no audio follows for now. It is called for every chunk of a pause.
func (b *backlog) pause() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pushed = finetime.Now() // the input is not late
	if !b.paused() {
		b.pauses = append(b.pauses, span{b.speech.heard, ongoing})
		b.signal()
	}
}

func (b *backlog) paused() bool { return len(b.pauses) > 0 && b.pauses[len(b.pauses)-1].end == ongoing }

// resumeAt ends any pause. The audio from there on waits for a new session, which is no fault of the link's.
func (b *backlog) resumeAt(pos time.Duration) {
	if b.paused() {
		b.pauses[len(b.pauses)-1].end, b.catchUp = pos, ledger.CauseDisconnected
	}
}

// atPause reports whether a pause comes next for a session that was sent the audio up to reached, or 0 for none.
func (b *backlog) atPause(reached time.Duration) bool {
	if b.next == len(b.items) {
		return b.paused() && !b.hasEnded()
	}
	next := b.items[b.next].Pos
	return reached > 0 && next > reached &&
		slices.ContainsFunc(b.pauses, func(p span) bool { return p.start >= reached && p.start < next })
}

// awaitResume waits while there is nothing to send because of a pause.
func (b *backlog) awaitResume(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.await(ctx, func() bool { return !b.paused() || len(b.items) > 0 || b.hasEnded() })
}

// lose records a loss, without the pauses in it.
func (b *backlog) lose(from, to time.Duration, cause string) {
	for _, p := range b.pauses {
		if p.start < to && p.end > from {
			if p.start > from {
				recordLoss(b.recorder, from, p.start, cause)
			}
			from = p.end
		}
	}
	if from < to {
		recordLoss(b.recorder, from, to, cause)
	}
}

// endedAtPause lets go of a session that has ended at a pause. It returns false if
// that broke off with speech unanswered, which is then sent again as after any failure.
func (c *Conn) endedAtPause(err error) bool {
	_, pos := c.sender.locate(0, math.MaxInt64)
	start, owed := c.backlog.firstUnsettled()
	broke := err != nil && owed && start < pos
	if broke && c.machine.Failures().Sessions+1 < fruitlessSessions && !errors.Is(err, errDrainTimeout) {
		return false
	}
	if shown := c.transcript.abandonBefore(math.MaxInt, "its final never came", finetime.Now()); broke && shown < pos {
		recordLoss(c.recorder, max(start, shown), pos, ledger.CauseFailed)
	}
	c.backlog.addText(&pos, false, false)
	c.machine.Release()
	return true
}
