package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"captions/capture"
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

// A listener moves audio from the source into the backlog, and finds speech in it.
type listener struct {
	cfg      *Config
	recorder *ledger.Recorder
	backlog  *backlog
	chunker  *capture.Chunker
	detector *capture.Detector

	heard time.Duration
	// lossCause explains the next jump in position.
	lossCause string
	// utteranceStart is set from the start of speech to the client's endpoint.
	utteranceStart *time.Duration
	interrupted    bool
}

func newListener(cfg *Config, recorder *ledger.Recorder, b *backlog) *listener {
	return &listener{cfg: cfg, recorder: recorder, backlog: b, chunker: capture.NewChunker(cfg.Chunk), detector: capture.NewDetector()}
}

func (l *listener) listen(ctx context.Context) error {
	ctx, stop := until.Closed(ctx, l.cfg.Stop)
	defer stop()
	err := l.readAll(ctx)
	l.pass(ctx, l.chunker.Flush(time.Now()))
	l.recordEdges(l.detector.Flush())
	select {
	case <-l.cfg.Stop:
		l.interrupted = true
	default:
	}
	l.backlog.end()
	return err
}

func (l *listener) readAll(ctx context.Context) error {
	stalled, began := false, time.Now()
	for l.cfg.Duration == 0 || l.heard < l.cfg.Duration {
		block, err := l.read(ctx, stalled, began)
		switch {
		case errors.Is(err, capture.ErrStalled):
			stalled = true
			note(l.recorder, ledger.NoteDevice, "the input device stopped calling back; it will be reopened when it returns")
			continue
		case errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			return nil
		case err != nil:
			return fmt.Errorf("reading the input: %w", err)
		}
		l.lossCause = ledger.CauseOverflow
		if stalled {
			stalled, l.lossCause = false, ledger.CauseDevice
			note(l.recorder, ledger.NoteDevice, "the input device is back")
		}
		l.stamp(block)
		l.pass(ctx, l.chunker.Push(block))
	}
	return nil
}

// read keeps to the run's duration even when no audio comes to count it by.
func (l *listener) read(ctx context.Context, stalled bool, began time.Time) (capture.Block, error) {
	if stalled && l.cfg.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, began.Add(l.cfg.Duration))
		defer cancel()
	}
	return l.cfg.Source.Read(ctx)
}

// StampBlock records a callback, and returns its level.
func StampBlock(recorder *ledger.Recorder, block capture.Block) capture.Level {
	level := capture.Measure(block.Samples)
	recorder.Block(ledger.Block{
		At: block.At, Frames: block.Frames, Overflow: block.Overflow, Slip: block.Slip,
		Peak: float32(level.Peak), Clipped: level.Clipped,
	})
	return level
}

func (l *listener) stamp(block capture.Block) {
	level := StampBlock(l.recorder, block)
	if block.Overflow && block.Lost == 0 {
		recordLoss(l.recorder, l.heard, l.heard, l.lossCause)
	}
	if l.cfg.OnLevel != nil {
		l.cfg.OnLevel(level)
	}
}

func (l *listener) pass(ctx context.Context, chunks []capture.Chunk) {
	for _, c := range chunks {
		if c.Pos > l.heard {
			recordLoss(l.recorder, l.heard, c.Pos, l.lossCause)
		}
		l.heard = c.Pos + c.Length
		l.recorder.Chunk(ledger.Chunk{Seq: c.Seq, Pos: c.Pos, Length: c.Length, Start: c.Start, End: c.End, Block: c.Block, Resample: c.Resample})
		l.recordEdges(l.detector.Push(c.Pos, c.PCM))
		l.backlog.push(ctx, l.label(c))
		if l.cfg.OnChunk != nil {
			l.cfg.OnChunk(c)
		}
		if l.cfg.Tail != nil {
			l.cfg.Tail.wanted.Store(l.backlog.unsettled())
		}
	}
}

func (l *listener) recordEdges(edges []capture.Edge) {
	for _, edge := range edges {
		e := ledger.Event{Type: ledger.TypeSpeechEnd, Pos: new(ledger.ToMicros(edge.Pos))}
		if edge.Speech {
			e.Type = ledger.TypeSpeechStart
			if l.utteranceStart == nil {
				l.utteranceStart = &edge.Pos
			}
		}
		l.recorder.Record(time.Now(), e)
		l.backlog.addEdge(edge)
	}
}

// label says what the client's own endpoint makes of a chunk.
func (l *listener) label(c capture.Chunk) item {
	silence, enough := l.detector.Silence(), l.cfg.Primary.Options.EndpointSilence
	if l.utteranceStart == nil && silence == 0 && l.backlog.speaking() {
		l.utteranceStart = &c.Pos // speech went on after an endpoint
	}
	it := item{Chunk: c, inUtterance: l.utteranceStart != nil}
	it.quiet = silence > enough+serverSilence && capture.Measure(c.PCM).RMS < quietLevel
	if !it.inUtterance {
		return it
	}
	switch length := l.heard - *l.utteranceStart; {
	case silence >= enough, length > longUtterance && silence >= min(enough, 200*time.Millisecond):
		it.endpoint = ledger.EndedBySilence
	case length > longestUtterance:
		it.endpoint = ledger.EndedByLength
	default:
		return it
	}
	l.utteranceStart = nil
	return it
}
