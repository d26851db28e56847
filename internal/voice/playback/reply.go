package playback

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"captions/capture"
	"captions/ledger"
)

const (
	// Cap is the buffered audio at which Room holds synthesis back.
	Cap = 1500 * time.Millisecond
	// longestReply bounds memory where a server cannot be held back.
	longestReply = 10 * time.Minute
	// lostLength is the silence that stands in for a lost piece.
	lostLength = 200 * time.Millisecond
	// sameChunk is the wait below which a piece only continues the one before.
	sameChunk = time.Millisecond
	// stallAfter is how long an output may take no audio.
	stallAfter = 2 * time.Second
)

// ErrTooLong is returned by Add for a reply that will not end.
var ErrTooLong = errors.New("the reply is over 10 minutes long; ask for shorter ones with --instructions")

// A Piece is part of a sentence. Both numbers count from 0.
type Piece struct {
	Sentence, Part int
	PCM            []float32
	Rate           int
	// Took is how long it was waited for.
	Took time.Duration
	// Last ends the sentence, and Lost says that its rest will never come.
	Last, Lost bool
}

// A Reply is the audio of one answer. Its methods may be called concurrently.
type Reply struct {
	track *track
	rate  int
	head  *node

	mu             sync.Mutex
	tail           *node
	early          map[[2]int]Piece
	sentence, part int
	joiner         joiner
	received       time.Duration
	record         ledger.Playback
}

// Begin starts a reply in place of the last one, which must have ended.
func (p *Player) Begin(prebuffer time.Duration) *Reply {
	rate, head := p.Speaker.Rate, &node{}
	r := &Reply{rate: rate, head: head, tail: head, early: map[[2]int]Piece{}}
	r.record.Prebuffer, r.joiner = ledger.ToMicros(prebuffer), joiner{rate: rate, faults: &r.record.Faults}
	// What the joiner holds back for a crossfade has been collected too.
	r.track = &track{prebuffer: int64(samples(prebuffer-fadeLength, rate)), at: head, drained: make(chan struct{}, 1), done: make(chan struct{})}
	p.track.Store(r.track)
	return r
}

// Add takes a piece, in any order, without waiting. A repeat is dropped.
func (r *Reply) Add(p Piece) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]int{p.Sentence, p.Part}
	if _, held := r.early[key]; held || slices.Compare(key[:], []int{r.sentence, r.part}) < 0 {
		r.record.Repeats++
		return nil
	}
	r.received += p.length()
	if r.received > longestReply {
		return ErrTooLong
	}
	r.early[key] = p
	r.release()
	return nil
}

func (p Piece) length() time.Duration {
	return time.Duration(len(p.PCM)) * time.Second / time.Duration(max(1, p.Rate))
}

// release queues the pieces whose turn has come.
func (r *Reply) release() {
	for {
		key := [2]int{r.sentence, r.part}
		p, ok := r.early[key]
		if !ok {
			return
		}
		delete(r.early, key)
		r.part++
		if len(p.PCM) > 0 {
			r.noteChunk(p)
			r.queue(r.joiner.add(p.PCM, p.Rate))
		}
		if p.Lost {
			r.fillGap()
		}
		if p.Last {
			r.queue(r.joiner.endSentence())
			r.sentence, r.part = r.sentence+1, 0
		}
	}
}

func (r *Reply) noteChunk(p Piece) {
	rec := &r.record
	if len(rec.ChunkAudio) == 0 || p.Took >= sameChunk {
		rec.ChunkAudio, rec.ChunkTook = append(rec.ChunkAudio, 0), append(rec.ChunkTook, ledger.ToMicros(p.Took))
	}
	rec.ChunkAudio[len(rec.ChunkAudio)-1] += ledger.ToMicros(p.length())
}

func (r *Reply) fillGap() {
	r.record.Gaps++
	r.queue(r.joiner.flush())
	r.queue(make([]float32, samples(lostLength, r.rate)))
}

func (r *Reply) queue(pcm []float32) {
	if len(pcm) > 0 {
		next := &node{pcm: pcm}
		r.tail.next.Store(next)
		r.tail = next
		r.track.buffered.Add(int64(len(pcm)))
	}
}

// Room waits until less than Cap is buffered. One goroutine may call it.
func (r *Reply) Room(ctx context.Context) error {
	for r.track.buffered.Load() >= int64(samples(Cap, r.rate)) {
		select {
		case <-r.track.drained:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// Complete says that no more will come: silence fills what is missing, and a
// reply shorter than the prebuffer plays.
func (r *Reply) Complete() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.early) > 0 {
		next := slices.MinFunc(slices.Collect(maps.Keys(r.early)), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
		r.fillGap()
		r.sentence, r.part = next[0], next[1]
		r.release()
	}
	r.queue(r.joiner.flush())
	r.track.complete.Store(true)
}

// Stop fades the reply out within one block.
func (r *Reply) Stop() { r.track.stopped.Store(true) }

// Audible reports whether any sound of the reply has gone to the output.
func (r *Reply) Audible() bool { return r.track.audible.Load() }

// Playing reports whether the reply has at least its prebuffer left to play.
func (r *Reply) Playing() bool { return r.track.buffered.Load() >= max(1, r.track.prebuffer) }

// A Result says what became of a reply. A time is zero if it never came.
type Result struct {
	FirstAudible, End time.Time
	// Played is the audio that went to the output, at its rate.
	Played []float32
	// Unplayed is audio that arrived and did not.
	Unplayed time.Duration
	ledger.Playback
}

// Wait returns once a reply that is complete or stopped has gone to the output.
func (r *Reply) Wait() (Result, error) {
	t := r.track
	for waiting := true; waiting; {
		select {
		case <-t.done:
			waiting = false
		case <-t.drained:
		case <-time.After(stallAfter):
			return Result{}, capture.ErrOutputStalled
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	result := Result{FirstAudible: t.firstAudible, End: t.end, Playback: r.record}
	result.ChunkAudio, result.ChunkTook = slices.Clone(result.ChunkAudio), slices.Clone(result.ChunkTook)
	result.Underruns, result.Underflows = t.underruns, t.underflows
	result.MeanLag, result.MaxLag = ledger.ToMicros(t.sumLag/time.Duration(max(1, t.blocks))), ledger.ToMicros(t.maxLag)
	for n := r.head; len(result.Played) < t.played; n = n.next.Load() {
		result.Played = append(result.Played, n.pcm[:min(len(n.pcm), t.played-len(result.Played))]...)
	}
	if t.stopped.Load() {
		result.Unplayed = max(0, r.received-Piece{PCM: result.Played, Rate: r.rate}.length())
	}
	return result, nil
}

func samples(d time.Duration, rate int) int { return int(d * time.Duration(rate) / time.Second) }
