package pipeline

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/ledger"
)

const (
	// leadIn is the audio kept before speech, so that its onset is not clipped.
	leadIn = 500 * time.Millisecond
	// longestUnanswered bounds memory in a run that waits, when a server takes audio and gives no final.
	longestUnanswered = 10 * time.Minute
	// lateInput is a gap between chunks after which the next may come in a burst.
	lateInput = time.Second
)

// An item is a chunk and what the client's detector made of it.
type item struct {
	capture.Chunk
	inUtterance bool
	// endpoint is the reason that the client's endpoint fired at this chunk, if it did.
	endpoint string
	// quiet means so deep in silence that no server would miss it.
	quiet bool
}

func (it item) end() time.Duration { return it.Pos + it.Length }

// split cuts the item at a position within it, and makes that an endpoint.
func (it item) split(pos time.Duration) (head, rest item) {
	head, rest = it, it
	head.Length, head.PCM, head.endpoint = pos-it.Pos, it.PCM[:samples(pos-it.Pos)], ledger.EndedByLength
	rest.Pos, rest.Length, rest.PCM = pos, it.end()-pos, it.PCM[len(head.PCM):]
	return head, rest
}

func samples(d time.Duration) int { return int(d * capture.Rate / time.Second) }

// The backlog is the bounded queue between capture and the sender. It also keeps
// what was sent until a final covers it, to send again after a reconnect.
type backlog struct {
	recorder *ledger.Recorder
	// maxLag bounds unsent audio while connected, and buffer bounds everything.
	maxLag, buffer time.Duration
	wait           bool

	mu sync.Mutex
	// changed is closed and replaced whenever a waiter may have something to do.
	changed chan struct{}
	items   []item
	// next is the index of the first unsent item.
	next   int
	unsent time.Duration
	// catchUp is set from an outage until the sender has caught up. Meanwhile the limit is buffer, and
	// catchUp the cause of any loss.
	catchUp string
	// burstEnd is the position up to which audio may come all at once, having been held up before pushed.
	burstEnd time.Duration
	pushed   time.Time
	ended    chan struct{}
	speech   speechLog
	// deferred is the end of the lead-in that waits on purpose for a connection per utterance, and so is no lag.
	deferred time.Duration
	// forgotten is the end of speech that outlasted the buffer without a final.
	forgotten time.Duration
	// pauses holds the audio that a Pause has kept out.
	pauses []span
}

func newBacklog(recorder *ledger.Recorder, cfg *Config) *backlog {
	options := cfg.Primary.Options
	return &backlog{
		recorder: recorder, maxLag: options.MaxLag, buffer: max(cfg.Buffer, options.MaxLag), wait: options.Wait,
		changed: make(chan struct{}), ended: make(chan struct{}), pushed: finetime.Now(),
	}
}

func (b *backlog) signal() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// await blocks until done is true or ctx is. b.mu is held on entry, during done and on return.
func (b *backlog) await(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
}

// push adds a chunk. At the limit it waits or drops, as the user chose.
func (b *backlog) push(ctx context.Context, it item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.wait {
		b.await(ctx, func() bool { return b.unsent < b.buffer })
	}
	b.recorder.Unsent(min(b.unsent, b.speech.heard-b.deferred))
	if gap := finetime.Since(b.pushed); gap > it.Length+lateInput {
		b.burstEnd = max(b.burstEnd, it.Pos) + gap
	}
	b.pushed = finetime.Now()
	b.resumeAt(it.Pos)
	if it.Pos < b.burstEnd {
		b.catchUp = cmp.Or(b.catchUp, ledger.CauseBurst)
	}
	limit, cause := b.maxLag, ledger.CauseLink
	if b.catchUp != "" {
		limit, cause = b.buffer, b.catchUp
	}
	if !b.wait && b.unsent > limit {
		b.shed(limit*3/4, cause) // one longer gap harms fewer words than many short ones
	}
	b.items = append(b.items, it)
	b.unsent += it.Length
	b.speech.heard = it.end()
	b.forget()
	b.signal()
}

// shed cuts the unsent audio down to target: silence first, then the oldest.
func (b *backlog) shed(target time.Duration, cause string) {
	unsent := slices.DeleteFunc(b.items[b.next:], func(it item) bool {
		if it.quiet {
			b.unsent -= it.Length
		}
		return it.quiet
	})
	n := 0
	for ; b.unsent > target; n++ {
		b.unsent -= unsent[n].Length
	}
	if n > 0 {
		b.lose(unsent[0].Pos, unsent[n-1].end(), cause)
	}
	b.items = append(b.items[:b.next], unsent[n:]...)
}

// forget drops sent audio that no reconnect would need, or that is over the limit.
func (b *backlog) forget() {
	limit := b.buffer
	if b.wait { // the input is read a whole buffer ahead of the sender, and the server queues more
		limit += longestUnanswered
	}
	for b.next > 0 {
		oldest := b.items[0]
		age := b.speech.heard - oldest.end()
		switch {
		case oldest.end() <= b.speech.settled, age > 2*leadIn && !b.speech.unsettled():
		case age > limit:
			b.forgotten = oldest.end()
		default:
			return
		}
		b.items[0] = item{}
		b.items, b.next = b.items[1:], b.next-1
	}
}

// take returns the next chunk to send, errPaused at a pause, or io.EOF after the last.
func (b *backlog) take(ctx context.Context, reached time.Duration) (item, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.await(ctx, func() bool { return b.next < len(b.items) || b.hasEnded() || b.paused() })
	if ctx.Err() != nil {
		return item{}, ctx.Err()
	}
	if b.atPause(reached) {
		return item{}, errPaused
	}
	if b.next == len(b.items) {
		return item{}, io.EOF
	}
	it := b.items[b.next]
	b.next++
	b.unsent -= it.Length
	if b.unsent <= b.maxLag/2 {
		b.catchUp = ""
	}
	if done := b.speech.settled - it.Pos; done > 0 {
		// Words that have their final must not be heard again.
		it.PCM = slices.Clone(it.PCM)
		clear(it.PCM[:min(len(it.PCM), samples(done))])
	}
	if b.wait {
		b.signal()
	}
	return it, nil
}

func (b *backlog) end() {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.ended)
	b.signal()
}

func (b *backlog) hasEnded() bool { return Closed(b.ended) }

func (b *backlog) addEdges(edges []capture.Edge) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, edge := range edges {
		b.speech.add(edge)
		for i := len(b.items) - 1; edge.Speech && i >= 0 && b.items[i].end() > edge.Pos-leadIn; i-- {
			b.items[i].quiet = false
		}
	}
}

// addText takes the end of a final, if there is one, whether it was cut
// in mid-speech, and whether any text still lacks its final.
func (b *backlog) addText(settled *time.Duration, cut, partial bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.speech.partial = partial
	if settled != nil {
		b.speech.cut = cut
		b.speech.settle(*settled)
	}
}

// locked reads or changes what the backlog knows of speech.
func locked[T any](b *backlog, do func(*speechLog) T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return do(&b.speech)
}

func (b *backlog) unsettled() bool { return locked(b, (*speechLog).unsettled) }

func (b *backlog) waiting() time.Duration {
	return locked(b, func(*speechLog) time.Duration { return b.unsent })
}
