package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
	"captions/internal/finetime"
	"captions/ledger"
)

// Why an utterance ended.
const (
	ReasonSilence = "silence"
	ReasonFlush   = "flush"
	ReasonLength  = "length" // cut in mid-speech
)

// Kinds of asr.Note, besides asr.NoteDropped.
const (
	NoteLanguage = "language"
	NoteModel    = "model"
	NoteError    = asr.NoteError
)

var errClosed = errors.New("the recognizer is closed")

// A detector gives the probability that the next frameSize samples are speech.
type detector interface {
	Speech(frame []float32) (float32, error)
}

// parts are what a stream is made from.
type parts struct {
	detector       detector
	decoder        model.Decoder
	translates     bool          // the finals are in English
	partialDecoder model.Decoder // a quicker one for partials, or nil
	partialName    string
	smaller        func() (model.Decoder, string) // the next smaller model and its name, or nil
	gate           *gate
	choice         languageChoice
	emit           func(asr.Result)
	notify         func(asr.Note)
	closed         func(*Stream)
	log            zerolog.Logger
}

// A Stream turns one speaker's audio into results.
type Stream struct {
	parts
	cfg  StreamConfig
	ctx  context.Context
	stop context.CancelFunc
	done chan struct{}

	feeding sync.Mutex
	frame   []float32 // the samples that the detector has yet to see

	mu        sync.Mutex
	changed   *sync.Cond
	audio     segmenter
	arrived   time.Time // of the newest sample
	running   *pass     // waiting for the gate, or being decoded
	flushing  int
	keepUntil time.Duration // see KeepUntil
	failure   error         // the first since the last Flush
	untold    error         // a failure of the detector's, for the stream's goroutine to announce

	// The rest belongs to the stream's goroutine.
	spare     spare
	pace      pace
	progress  progress
	history   history
	belief    belief
	announced string           // the language that the user was told of
	number    int              // of the next utterance to show text
	passes    ledger.Positions // the end of each that finished since the last result
	metered   int64            // the audio that the engine's Load has counted
	covered   time.Duration    // where the last utterance ended

	turns   onnx.Turns // see Yield
	watcher *Watcher
}

func newStream(cfg StreamConfig, p parts) *Stream {
	s := &Stream{parts: p, cfg: inEffect(cfg), done: make(chan struct{})}
	if s.notify == nil {
		s.notify = func(asr.Note) {}
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.changed = sync.NewCond(&s.mu)
	s.audio = newSegmenter(s.cfg)
	if s.translates {
		s.audio.longest = samples(longestSentence)
	}
	go s.run()
	return s
}

// Config returns the settings in effect, after limits and rounding.
func (s *Stream) Config() StreamConfig { return s.cfg }

// Feed takes the next 16 kHz mono samples, and does not retain pcm. It runs
// the voice detector, but waits for decoding only if StreamConfig.Wait is set.
func (s *Stream) Feed(pcm []float32) {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	s.awaitIdle()
	arrived := finetime.Now()
	for len(pcm) > 0 && s.ctx.Err() == nil {
		had := len(s.frame)
		count := min(len(pcm), frameSize-had)
		for _, v := range pcm[:count] {
			if v != v { // one NaN would stay in the detector's state for good
				v = 0
			}
			s.frame = append(s.frame, min(max(v, -1), 1))
		}
		pcm = pcm[count:]
		s.hear(s.frame[had:], arrived)
	}

	// Only now, so that a pass gets the whole of a chunk.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake()
}

// hear records the samples just added to the frame, and judges a full one.
func (s *Stream) hear(pcm []float32, arrived time.Time) {
	full := len(s.frame) == frameSize
	var presence, energy float32
	var err error
	if full {
		presence, err = s.detector.Speech(s.frame)
		for _, v := range s.frame {
			energy += v * v
		}
		s.frame = s.frame[:0]
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived = arrived
	s.audio.record(pcm)
	if err != nil && s.failure == nil {
		s.failure = fmt.Errorf("the voice detector failed: %w", err)
		s.untold = s.failure
	}
	if !full {
		return
	}
	s.audio.judge(presence, float32(math.Sqrt(float64(energy/frameSize))), arrived)
	s.holdBack()
}

// wake tells the stream's goroutine of new audio, and stops a pass that the
// audio has made useless.
func (s *Stream) wake() {
	if s.running != nil && s.overtaken(s.running) {
		s.running.cancel()
	}
	if s.audio.open != nil || len(s.audio.ended) > 0 || s.untold != nil {
		s.changed.Broadcast()
	}
}

// Flush ends the open utterance now, and returns once every final is emitted.
// The stream stays usable and its clock goes on. The error is the first
// failure since the last Flush, which was also a asr.Note.
func (s *Stream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushing++
	defer func() { s.flushing-- }()
	s.audio.flush()
	s.wake()
	for len(s.audio.ended) > 0 && s.ctx.Err() == nil {
		s.changed.Wait()
	}
	if s.ctx.Err() != nil {
		return errClosed
	}
	err := s.failure
	s.failure = nil
	return err
}

// Close abandons what is not yet decoded. Nothing is emitted once it returns.
func (s *Stream) Close() {
	s.mu.Lock()
	s.stop()
	s.changed.Broadcast()
	s.mu.Unlock()
	<-s.done
	s.spare.loading.Wait()
	s.feeding.Lock() // a Feed may still be using the detector
	defer s.feeding.Unlock()
	s.closed(s)
}
