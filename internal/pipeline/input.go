package pipeline

import (
	"context"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/until"
	"captions/ledger"
)

const (
	// The client's endpoint comes at any pause after longUtterance, and without
	// one at longestUtterance, which is within Whisper's window.
	longUtterance    = 15 * time.Second
	longestUtterance = 28 * time.Second
	// serverSilence is more than any server needs to end an utterance.
	serverSilence = 2 * time.Second
	// quietLevel keeps loud sound that the detector missed from being shed uncounted.
	quietLevel = 0.02
)

// listen moves the source's audio into the backlog, until it ends or the user stops it.
func (c *Conn) listen(ctx context.Context) error {
	ctx, stop := until.Closed(ctx, c.cfg.Stop)
	defer stop()
	defer c.backlog.end()
	listener := Listener{Source: c.cfg.Source, Recorder: c.recorder, Chunk: c.cfg.Chunk, Duration: c.cfg.Duration}
	listener.Pause = c.cfg.Pause
	listener.OnBlock = func(_ capture.Block, level capture.Level) {
		c.watch.lastPause()
		c.watch.setListening(finetime.Now())
		if c.cfg.OnLevel != nil {
			c.cfg.OnLevel(level)
		}
	}
	endpointer := endpointer{silence: c.cfg.Primary.Options.EndpointSilence}
	listener.OnChunk = func(h Heard) {
		c.backlog.addEdges(h.Edges)
		if h.Length > 0 {
			c.watch.setListening(time.Time{})
			c.backlog.push(ctx, endpointer.label(h, locked(c.backlog, (*speechLog).speaking)))
			if c.cfg.OnChunk != nil {
				c.cfg.OnChunk(h.Chunk)
			}
			c.watch.setListening(finetime.Now())
		}
		if h.Paused {
			c.backlog.pause()
			endpointer.start = nil
		}
		if c.cfg.Tail != nil {
			c.cfg.Tail.Want(c.backlog.unsettled())
		}
	}
	return listener.Listen(ctx)
}

// An endpointer is the client's own judge of where utterances end.
type endpointer struct {
	silence time.Duration
	// start is set from the start of speech to the endpoint.
	start *time.Duration
	// held is how long the endpoint has been due.
	held time.Duration
}

func (e *endpointer) label(h Heard, speaking bool) item {
	for _, edge := range h.Edges {
		if edge.Speech && e.start == nil {
			e.start = &edge.Pos
		}
	}
	if e.start == nil && h.Silence == 0 && speaking {
		e.start = &h.Pos // speech went on after an endpoint
	}
	it := item{Chunk: h.Chunk, inUtterance: e.start != nil}
	it.quiet = h.Silence > e.silence+serverSilence && capture.Measure(h.PCM).RMS < quietLevel
	if !it.inUtterance {
		return it
	}
	length, held := it.end()-*e.start, e.held
	due := h.Silence >= e.silence || length > longUtterance && h.Silence >= 200*time.Millisecond
	switch e.held = 0; {
	case due && h.MayBeStarting && held < capture.DetectorDelay: // a cut here could behead the next word
		e.held = held + h.Length
	case due:
		it.endpoint, e.start = ledger.EndedBySilence, nil
	case length > longestUtterance:
		it.endpoint, e.start = ledger.EndedByLength, nil
	}
	return it
}
