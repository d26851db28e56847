package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/ledger"
)

// Heard is a chunk, and what the speech detector made of the audio up to its end.
type Heard struct {
	capture.Chunk
	// Edges holds the starts and ends of speech that have just been found. They lie in earlier audio.
	Edges   []capture.Edge
	Silence time.Duration
	// MayBeStarting means that the end of Silence may prove to be the start of a word.
	MayBeStarting bool
	// Paused means that a pause follows. The chunk is empty if that had begun before it.
	Paused bool
}

// A Listener reads a source, cuts it into chunks, finds speech in them, and stamps all of it.
type Listener struct {
	Source   capture.Source
	Recorder *ledger.Recorder
	// Chunk and Duration are those of Config.
	Chunk, Duration time.Duration
	// Pause may be nil.
	Pause *Pause
	// OnBlock is called before OnChunk, and may not keep the block's samples.
	OnBlock func(capture.Block, capture.Level)
	// OnChunk is last given the edges that the end of input settles, with an empty chunk.
	OnChunk func(Heard)

	chunker  *capture.Chunker
	detector *capture.Detector
	heard    time.Duration
	// lossCause explains the next jump in position.
	lossCause string
	// paused means that the last chunk ended in a pause.
	paused bool
}

// Listen returns when the source or ctx has ended.
func (l *Listener) Listen(ctx context.Context) error {
	l.chunker, l.detector = capture.NewChunker(l.Chunk), capture.NewDetector()
	err := l.readAll(ctx)
	l.pass(l.chunker.Flush(finetime.Now()))
	l.report(capture.Chunk{Pos: l.heard, Start: finetime.Now()}, l.detector.Flush())
	return err
}

func (l *Listener) readAll(ctx context.Context) error {
	stalled, missing, began, last := false, false, finetime.Now(), finetime.Now()
	for l.Duration == 0 || l.heard < l.Duration {
		block, err := l.read(ctx, stalled, began)
		switch {
		case errors.Is(err, capture.ErrMissing):
			stalled, missing = true, true
			l.recordAbsence(ledger.Absence{Cause: err.Error()})
			continue
		case errors.Is(err, capture.ErrStalled):
			stalled = true
			Note(l.Recorder, ledger.NoteDevice,
				"the input device stopped calling back; it will be reopened when it returns")
			continue
		case errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			if stalled && !l.paused {
				recordLoss(l.Recorder, l.heard, l.heard+finetime.Since(last), ledger.CauseDevice)
			}
			return nil
		case err != nil:
			return fmt.Errorf("reading the input: %w", err)
		}
		l.lossCause = ledger.CauseOverflow
		if missing {
			stalled, missing, l.lossCause = false, false, ledger.CauseDevice
			l.recordAbsence(ledger.Absence{Over: true})
		} else if stalled {
			stalled, l.lossCause = false, ledger.CauseDevice
			Note(l.Recorder, ledger.NoteDevice, "the input device is back")
		}
		level := StampBlock(l.Recorder, block)
		last = finetime.Now()
		l.OnBlock(block, level)
		if block.Overflow && block.Lost == 0 && !l.paused {
			recordLoss(l.Recorder, l.heard, l.heard, l.lossCause)
		}
		l.pass(l.chunker.Push(block))
	}
	return nil
}

func (l *Listener) recordAbsence(absence ledger.Absence) {
	absence.Part = ledger.PartInput
	l.Recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeAbsence, Absence: &absence})
}

// read keeps to the run's duration even when no audio comes to count it by.
func (l *Listener) read(ctx context.Context, stalled bool, began time.Time) (capture.Block, error) {
	if stalled && l.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, began.Add(l.Duration))
		defer cancel()
	}
	return l.Source.Read(ctx)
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

func (l *Listener) pass(chunks []capture.Chunk) {
	for _, c := range chunks {
		paused, wholly := l.Pause.mute(c)
		if c.Pos > l.heard && (!l.paused || !wholly) {
			recordLoss(l.Recorder, l.heard, c.Pos, l.lossCause)
		}
		l.heard, l.paused = c.Pos+c.Length, paused
		l.Recorder.Chunk(ledger.Chunk{
			Seq: c.Seq, Pos: c.Pos, Length: c.Length, Start: c.Start, End: c.End, Block: c.Block, Resample: c.Resample,
		})
		edges := l.detector.Push(c.Pos, c.PCM)
		if wholly {
			c.Length, c.PCM = 0, nil
		}
		l.report(c, edges)
	}
}

func (l *Listener) report(c capture.Chunk, edges []capture.Edge) {
	for _, edge := range edges {
		e := ledger.Event{Type: ledger.TypeSpeechEnd, Pos: new(ledger.ToMicros(edge.Pos))}
		if edge.Speech {
			e.Type = ledger.TypeSpeechStart
		}
		l.Recorder.Record(finetime.Now(), e)
	}
	l.OnChunk(Heard{
		Chunk: c, Edges: edges, Paused: l.paused,
		Silence: l.detector.Silence(), MayBeStarting: l.detector.MayBeStarting(),
	})
}
