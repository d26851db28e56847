package pipeline_test

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/ledger"
)

const (
	ms           = time.Millisecond
	samplePeriod = time.Second / capture.Rate
	wordLength   = 200 * ms
	wordGap      = 40 * ms
	// A word's number is how far its first sample lies above wordBase.
	wordBase = 1000
)

// A script is speech made of numbered words, as lazily synthesized audio.
type script struct {
	pieces []piece
	length time.Duration
	words  []string
	said   int
}

// A piece is a word, or silence when its number is 0.
type piece struct{ number, samples int }

func (s *script) pause(d time.Duration) *script { return s.add(0, d) }

func (s *script) add(number int, d time.Duration) *script {
	s.pieces, s.length = append(s.pieces, piece{number, int(d / samplePeriod)}), s.length+d
	return s
}

// say adds a sentence of the given words.
func (s *script) say(numbers ...int) *script {
	for i, number := range numbers {
		if i > 0 {
			s.pause(wordGap)
		}
		s.add(number, wordLength).words = append(s.words, fmt.Sprint("w", number))
	}
	return s
}

// sentences adds sentences of new words, each followed by a pause of 1.5 s.
func (s *script) sentences(count, words int) *script {
	for range count {
		numbers := make([]int, words)
		for i := range numbers {
			s.said++
			numbers[i] = s.said%9000 + 1
		}
		s.say(numbers...).pause(1500 * ms)
	}
	return s
}

func talk(count, words int) *script { return new(script).pause(time.Second).sentences(count, words) }

func (s *script) text() string { return strings.Join(s.words, " ") }

type scriptAudio struct {
	pieces []piece
	offset int
}

func (a *scriptAudio) Format() capture.Format { return capture.Format{Rate: capture.Rate, Channels: 1} }
func (a *scriptAudio) Close() error           { return nil }

func (a *scriptAudio) Read(out []float32) (int, error) {
	if len(a.pieces) == 0 {
		return 0, io.EOF
	}
	p := a.pieces[0]
	n := min(len(out), p.samples-a.offset)
	for i := range n {
		out[i] = wordSample(p.number, a.offset+i)
	}
	if a.offset += n; a.offset == p.samples {
		a.pieces, a.offset = a.pieces[1:], 0
	}
	return n, nil
}

// wordSample is a gliding sawtooth that is never zero, so that a word's length can be counted.
func wordSample(number, i int) float32 {
	switch {
	case number == 0:
		return 0
	case i == 0:
		return float32(wordBase+number) / 32768
	}
	return wordShape[i]
}

var wordShape = func() (pcm [wordLength / samplePeriod]float32) {
	for i := range pcm {
		t := float64(i) / capture.Rate
		_, phase := math.Modf(130*t + 150*t*t)
		value := (0.4 + 0.39*math.Cos(2*math.Pi*5*t)) * (phase - 0.5) // two syllables; a steady level would be hum
		pcm[i] = float32(value + math.Copysign(0.001, value))
	}
	return pcm
}()

// A fake recognizes scripts. It decodes a final only after its endpoint.
type fake struct {
	// decode is the time that each result takes.
	decode time.Duration
	// factor is the time spent on each second of audio.
	factor float64
	// queue is the time that each result waits for the decoder.
	queue time.Duration
	// late is the audio between a word's end and the next pass. With doubt, that
	// pass gets the newest word wrong, and one that much later mends it.
	late, doubt time.Duration
	// finalsOnly and untimed leave out the partials and the word times.
	finalsOnly, untimed bool
	slow                *gate
}

func (fake) Info() engine.Info { return engine.Info{Model: "fake", Threads: 1} }

func (f fake) NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (server.Stream, error) {
	s := &fakeStream{fake: f, cfg: cfg, emit: emit, notify: notify, jobs: make(chan fakeJob, 1<<14), closed: make(chan struct{})}
	go s.work()
	return s, nil
}

type fakeJob struct {
	pcm     []float32
	flushed chan struct{}
}

type fakeStream struct {
	fake
	cfg                engine.StreamConfig
	emit               func(asr.Result)
	notify             func(asr.Note)
	jobs               chan fakeJob
	waiting, keepUntil atomic.Int64
	closed             chan struct{}

	pos, start, end time.Duration
	first           float32
	run             int
	words           []string
	utterance       int
	timed           ledger.Words
	// due and mending are the positions of the next passes, or 0.
	due, mending time.Duration
}

func (s *fakeStream) Config() engine.StreamConfig { return s.cfg }
func (s *fakeStream) Lag() time.Duration          { return time.Duration(s.waiting.Load()) * samplePeriod }
func (s *fakeStream) Close()                      { close(s.closed) }

func (s *fakeStream) Idle() bool { return false }

func (s *fakeStream) KeepUntil(pos time.Duration) { s.keepUntil.Store(int64(pos)) }

func (s *fakeStream) Feed(pcm []float32) {
	s.waiting.Add(int64(len(pcm)))
	s.jobs <- fakeJob{pcm: append([]float32(nil), pcm...)}
}

func (s *fakeStream) Flush() error {
	flushed := make(chan struct{})
	s.jobs <- fakeJob{flushed: flushed}
	select {
	case <-flushed:
	case <-s.closed:
	}
	return nil
}

func (s *fakeStream) work() {
	for {
		select {
		case <-s.closed:
			return
		case job := <-s.jobs:
			if job.flushed != nil {
				s.endWord()
				s.finish(engine.ReasonFlush)
				close(job.flushed)
				continue
			}
			length := time.Duration(len(job.pcm)) * samplePeriod
			if !s.cfg.Wait && int64(s.pos) >= s.keepUntil.Load() && s.Lag() > s.cfg.MaxLag-100*ms {
				s.notify(asr.Note{Kind: asr.NoteDropped, Start: s.pos, End: s.pos + length})
				s.pos += length
			} else {
				factor := s.factor
				if s.slow != nil && s.slow.left() > 0 {
					factor = 1.6
				}
				s.sleep(time.Duration(factor * float64(length)))
				s.hear(job.pcm)
			}
			s.waiting.Add(-int64(len(job.pcm)))
		}
	}
}

func (s *fakeStream) sleep(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-s.closed:
		}
	}
}

func (s *fakeStream) hear(pcm []float32) {
	for _, sample := range pcm {
		s.pos += samplePeriod
		s.passIfDue()
		if sample != 0 {
			if s.run++; s.run == 1 {
				s.first = sample
			}
			continue
		}
		switch {
		case s.endWord() && s.end-s.start > 10*time.Second:
			s.finish(engine.ReasonLength)
		case s.pos == s.end+samplePeriod && len(s.words) > 0:
			s.due = cmp.Or(s.due, s.pos+s.late)
			s.passIfDue()
		case s.pos >= s.end+s.cfg.EndpointSilence:
			s.finish(engine.ReasonSilence)
		}
	}
}

func (s *fakeStream) passIfDue() {
	switch {
	case s.finalsOnly || len(s.words) == 0:
	case s.pos == s.due && s.doubt > 0:
		s.due, s.mending = 0, s.pos+s.doubt
		s.result(asr.Result{Text: strings.Join(s.words, " ") + "x"})
	case s.pos == s.due || s.pos == s.mending:
		s.due = 0
		s.result(asr.Result{})
	}
}

// endWord notes the word that has just ended, if any. A damaged one reads as "?".
func (s *fakeStream) endWord() bool {
	length := time.Duration(s.run) * samplePeriod
	if s.run = 0; length == 0 {
		return false
	}
	if s.end = s.pos - samplePeriod; len(s.words) == 0 {
		s.start = max(0, s.end-length)
	}
	word := "?"
	if length == wordLength {
		word = fmt.Sprint("w", int(s.first*32768)-wordBase)
	}
	s.words = append(s.words, word)
	end := ledger.ToMicros(s.end)
	s.timed = append(s.timed, ledger.Word{Text: word, Start: end - ledger.ToMicros(length), End: end})
	return true
}

func (s *fakeStream) finish(reason string) {
	if len(s.words) > 0 {
		s.result(asr.Result{Final: true, Reason: reason, Endpoint: new(s.pos)})
		s.words, s.timed, s.due = nil, nil, 0
		s.utterance++
	}
}

func (s *fakeStream) result(r asr.Result) {
	s.sleep(s.queue + s.decode)
	r.Utterance, r.Text = s.utterance, cmp.Or(r.Text, strings.Join(s.words, " "))
	r.Start, r.End, r.Consumed, r.Compute = new(s.start), new(s.end), new(s.pos), new(s.decode)
	r.Queue, r.Passes = new(s.queue), &ledger.Positions{ledger.ToMicros(s.pos)}
	if r.Final && !s.untimed {
		r.Words = new(s.timed)
	}
	if r.Final {
		r.Hidden = new(time.Duration)
	} else {
		r.Window = new(time.Duration)
	}
	s.emit(r)
}

// A recording is audio that is held whole.
type recording struct{ pcm []float32 }

func (r *recording) Format() capture.Format { return capture.Format{Rate: capture.Rate, Channels: 1} }
func (r *recording) Close() error           { return nil }

func (r *recording) Read(out []float32) (int, error) {
	if len(r.pcm) == 0 {
		return 0, io.EOF
	}
	n := copy(out, r.pcm)
	r.pcm = r.pcm[n:]
	return n, nil
}
