package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"captions/internal/finetime"
	"captions/ledger"
)

const (
	// longestQueue bounds a live track's queue. What has waited longer is of no use to someone who reads along.
	longestQueue = 15 * time.Second
	// A stretch may take liveTimeout, or fileTimeout if the input can wait.
	liveTimeout, fileTimeout = 20 * time.Second, 2 * time.Minute
	// After this many timeouts in a row, the rest of a file is not tried.
	mostTimeouts = 3
	// contextLines are the fewest given as context. They grow to twice that, so that a server can reuse its work.
	contextLines = 4
	// warningPause is how long a track goes without failing before a failure is worth another warning.
	warningPause = time.Minute
)

var (
	errBehind  = errors.New("the translator fell behind")
	errTimeout = errors.New("the translator took too long")
	errNoAudio = errors.New("its audio is no longer held")
	errBlank   = errors.New("the translator gave no text")
	errChanged = errors.New("the line has changed")
)

// An entry is a stretch on one track.
type entry struct {
	*stretch
	// queued is zero unless it is in the queue.
	queued time.Time
	// told means that an event has been recorded for it.
	told bool
	// pair is empty unless it stands translated.
	pair Pair
}

func (e *entry) translated() bool { return e.pair != Pair{} }

// A track translates its stretches one at a time, in order.
type track struct {
	*Session
	code string
	// The head of the queue is being translated if cancel is set.
	queue  []*entry
	cancel context.CancelCauseFunc
	// stale means that the head has changed since it was taken up.
	stale    bool
	recent   []*entry
	timeouts int
	failed   time.Time
}

type outcome struct {
	track *track
	pair  Pair
	began time.Time
	err   error
}

func (t *track) submit(e *entry) {
	if e.queued.IsZero() {
		e.queued, t.queue = finetime.Now(), append(t.queue, e)
	} else if t.cancel != nil && t.queue[0] == e {
		t.stale = true
		t.cancel(errChanged)
	}
}

// withdraw takes a translation off the track at once, as it holds words that were removed.
func (t *track) withdraw(e *entry) {
	e.pair = Pair{}
	if e.told {
		t.tell(e, ledger.Translation{})
	}
}

// advance settles what needs no translator, and then sets that to work.
func (t *track) advance(ctx context.Context) {
	for t.cancel == nil && len(t.queue) > 0 {
		e := t.queue[0]
		r, whole := t.request(e)
		switch {
		case r.Text == "":
			t.pop()
		case sameLanguage(r.Language, t.Language, t.code):
			t.tell(t.pop(), ledger.Translation{Text: r.Text, Verbatim: true})
		case ctx.Err() != nil:
			t.fail(context.Cause(ctx))
		case !t.Unpaced && finetime.Since(e.queued) > longestQueue:
			t.fail(errBehind)
		case t.Unpaced && t.timeouts >= mostTimeouts:
			t.fail(errTimeout)
		case !whole:
			t.fail(errNoAudio)
		default:
			t.start(ctx, r)
		}
	}
}

// request also reports whether the translator has all the audio that it needs.
func (t *track) request(e *entry) (r Request, whole bool) {
	r, whole = Request{Track: t.code, Language: e.last().language, Text: e.text()}, true
	for _, l := range e.kept() {
		r.Audio, whole = append(r.Audio, l.audio...), whole && (len(l.audio) > 0 || !t.Translator.Listens())
	}
	for _, earlier := range t.recent {
		if earlier.translated() && earlier.last().end <= e.lines[0].start && earlier != e {
			r.Recent = append(r.Recent, earlier.pair)
		}
	}
	return r, whole
}

func (t *track) start(ctx context.Context, r Request) {
	timeout := liveTimeout
	if t.Unpaced {
		timeout = fileTimeout
	}
	ctx, t.cancel = context.WithCancelCause(ctx)
	began := finetime.Now()
	go func() {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
		text, err := t.Translator.Translate(ctx, r)
		text = oneLine(text)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		} else if text == "" {
			err = errBlank
		}
		t.finished <- outcome{t, Pair{r.Text, text}, began, err}
	}()
}

func (t *track) finish(o outcome) {
	t.cancel(nil)
	stale := t.stale
	t.cancel, t.stale = nil, false
	t.timeouts++
	if !errors.Is(o.err, errTimeout) {
		t.timeouts = 0
	}
	switch {
	case stale: // it stays at the head
	case o.err != nil:
		t.fail(o.err)
	default:
		e := t.pop()
		if !e.told {
			if len(t.recent) >= 2*contextLines {
				t.recent = slices.Delete(t.recent, 0, contextLines+1)
			}
			t.recent = append(t.recent, e)
		}
		e.pair = o.pair
		t.tell(e, ledger.Translation{Text: o.pair.Translated, Took: new(ledger.ToMicros(finetime.Since(o.began)))})
	}
}

// fail shows the head of the queue as it was said.
func (t *track) fail(err error) {
	e, cause := t.pop(), oneLine(err.Error())
	e.pair = Pair{}
	if t.failed.IsZero() || finetime.Since(t.failed) > warningPause {
		text := fmt.Sprintf("track %s has a line that was not translated, and shows the original: %s", t.code, cause)
		t.record(ledger.Event{Type: ledger.TypeNote, Note: &ledger.Note{Kind: ledger.NoteWarning, Text: text}})
	}
	t.failed = finetime.Now()
	t.tell(e, ledger.Translation{Text: e.text(), Error: cause})
}

func (t *track) pop() *entry {
	e := t.queue[0]
	t.queue, e.queued = t.queue[1:], time.Time{}
	if !e.waits() {
		for i := range e.lines {
			e.lines[i].audio = nil
		}
	}
	return e
}

// tell completes a translation, and records it.
func (t *track) tell(e *entry, out ledger.Translation) {
	first, last := &e.lines[0], e.last()
	out.Track, out.Speaker, out.Revised = t.code, last.speaker, e.told
	out.First, out.Last, out.Start, out.End = first.number, last.number, first.start, last.end
	e.told = true
	t.record(ledger.Event{Type: ledger.TypeTranslation, Translation: &out})
}
