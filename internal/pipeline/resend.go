package pipeline

import (
	"context"
	"math"
	"slices"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/ledger"
)

// rewind makes everything since the last final unsent again.
func (b *backlog) rewind() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if start, ok := b.speech.firstUnsettled(); ok && start < b.forgotten {
		b.lose(start, b.forgotten, ledger.CauseDisconnected)
		b.speech.settle(b.forgotten)
	}
	b.restartAt(b.speech.settled)
}

// holdAll allows the whole buffer for a server that has stopped answering.
func (b *backlog) holdAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.catchUp = ledger.CauseDisconnected
}

// loseRest records the audio after shown that will never get its final.
func (b *backlog) loseRest(shown time.Duration, cause string) {
	if start, owed := b.firstUnsettled(); owed && max(start, shown) < b.speech.heard {
		b.lose(max(start, shown), b.speech.heard, cause)
	}
}

func (b *backlog) firstUnsettled() (time.Duration, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.speech.firstUnsettled()
}

// overdue returns the audio that a new session will be sent at once: what waits, and what the source has held up.
func (b *backlog) overdue() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := max(0, b.burstEnd-b.speech.heard)
	if gap := finetime.Since(b.pushed); gap > lateInput {
		held += gap
	}
	return b.unsent + min(held, b.buffer)
}

// quietestWithin returns the quietest moment in the second half of the next length of audio that lacks a final.
func (b *backlog) quietestWithin(length time.Duration) (pos time.Duration) {
	const frame = 20 * time.Millisecond
	b.mu.Lock()
	defer b.mu.Unlock()
	start, _ := b.speech.firstUnsettled()
	least := math.Inf(1)
	for _, it := range b.items {
		if it.Pos < start+length/2 || it.end() > start+length {
			continue
		}
		at := it.Pos
		for pcm := range slices.Chunk(it.PCM, samples(frame)) {
			if level := capture.Measure(pcm).RMS; level < least && len(pcm) == samples(frame) {
				pos, least = at+frame/2, level
			}
			at += frame
		}
	}
	return pos
}

func (b *backlog) full() bool { return b.wait && b.waiting() >= b.buffer }

func (b *backlog) restartAt(pos time.Duration) {
	b.items = slices.DeleteFunc(b.items, func(it item) bool { return it.end() <= pos })
	b.next, b.unsent, b.catchUp = 0, 0, ledger.CauseDisconnected
	for _, it := range b.items {
		b.unsent += it.Length
	}
}

// awaitSpeech drops silence until there is speech to send. It returns false if ctx ends first.
func (b *backlog) awaitSpeech(ctx context.Context) (found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.await(ctx, func() bool {
		var start time.Duration
		start, found = b.speech.firstUnsettled()
		if !found {
			start = b.speech.heard - capture.DetectorDelay
		}
		b.deferred = min(start, b.speech.heard)
		b.restartAt(start - leadIn)
		b.signal()
		return found
	})
	return found
}
