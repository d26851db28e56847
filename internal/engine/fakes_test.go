package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
)

const (
	ms         = time.Millisecond
	wordLength = 320 * ms // of which the last 64 ms are softer
	soft       = 0.02
)

// A script makes audio in which each word is a constant level that spells its number.
type script struct {
	pcm   []float32
	words []string
}

func (s *script) level(v float32, d time.Duration) *script {
	s.pcm = append(s.pcm, slices.Repeat([]float32{v}, int(samples(d)))...)
	return s
}

func (s *script) pause(d time.Duration) *script { return s.level(0, d) }

func (s *script) say(words int) *script {
	for range words {
		number := len(s.words) % 5000
		s.words = append(s.words, strconv.Itoa(number))
		s.level(0.1+float32(number)/1e4, wordLength-64*ms).level(soft, 64*ms)
	}
	return s
}

func (s *script) text() string { return strings.Join(s.words, " ") }

type levelDetector struct{}

func (levelDetector) Speech(frame []float32) (float32, error) {
	if slices.Max(frame) > soft/2 {
		return 1, nil
	}
	return 0, nil
}

// A fakeDecoder reads a script's words back, taking its time.
type fakeDecoder struct {
	model.Decoder

	fixed    time.Duration
	rate     float64 // seconds for each second of audio
	finished float32 // of every word

	mu      sync.Mutex
	err     error
	windows []window
	leads   []time.Duration
	rushed  int
}

type window struct {
	length    time.Duration
	open      bool
	cancelled bool
}

func (d *fakeDecoder) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = err
}

func (d *fakeDecoder) Transcribe(ctx context.Context, r model.Request) (model.Transcript, error) {
	_ = onnx.InTurn(ctx, func(ctx context.Context) error { // it fails only as ctx does
		select {
		case <-time.After(d.fixed + time.Duration(d.rate*float64(length(r.Clips)))):
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.windows = append(d.windows, window{length(r.Clips), r.Open, ctx.Err() != nil})
	d.leads = append(d.leads, duration(r.Lead))
	if r.Rushed {
		d.rushed++
	}

	t := model.Transcript{Language: cmp.Or(r.Language, "en"), Heard: "en", Certainty: 1}
	var last float32
	for _, clip := range r.Clips {
		for i := 0; i < len(clip.PCM); i += model.Step {
			v := clip.PCM[i]
			if v <= soft || v == last {
				continue
			}
			last = v
			at := clip.Start + int64(i)
			w := model.Word{Text: " " + strconv.Itoa(int(math.Round(float64(v-0.1)*1e4))), Probability: 1, Finished: d.finished, First: at, Last: at,
				Start: at, End: at + samples(wordLength)}
			if !slices.ContainsFunc(r.Said, func(said model.Word) bool { return said.Text == w.Text }) {
				t.Words = append(t.Words, w)
			}
		}
	}
	return t, cmp.Or(ctx.Err(), d.err)
}

// A timedResult is a result as plain values, and when it came.
type timedResult struct {
	Utterance                      int
	Text, Reason, Language         string
	Final                          bool
	Start, End, Consumed, Endpoint time.Duration
	Window, Queue, Compute, Hidden time.Duration
	at                             time.Duration
}

func timed(r asr.Result, at time.Duration) timedResult {
	value := func(d *time.Duration) time.Duration { return *cmp.Or(d, new(time.Duration)) }
	return timedResult{
		r.Utterance, r.Text, r.Reason, r.Language, r.Final, *r.Start, *r.End, *r.Consumed, value(r.Endpoint),
		value(r.Window), *r.Queue, *r.Compute, value(r.Hidden), at,
	}
}

// A rig is a stream on fakes, and all that it has said.
type rig struct {
	*Stream
	began    time.Time
	worstLag time.Duration

	heard   sync.Mutex
	results []timedResult
	notices []asr.Note
}

func newRig(t *testing.T, cfg StreamConfig, p parts) *rig {
	r := &rig{began: time.Now()}
	cfg.MinSpeech, cfg.SpeechPad = cmp.Or(cfg.MinSpeech, 96*ms), cmp.Or(cfg.SpeechPad, 192*ms)
	p.detector, p.gate, p.closed = levelDetector{}, cmp.Or(p.gate, newGate(1)), func(*Stream) {}
	if p.smaller == nil {
		p.smaller = func() (model.Decoder, string) { return nil, "" }
	}
	p.emit = func(result asr.Result) {
		r.heard.Lock()
		defer r.heard.Unlock()
		r.results = append(r.results, timed(result, time.Since(r.began)))
	}
	p.notify = func(n asr.Note) {
		r.heard.Lock()
		defer r.heard.Unlock()
		r.notices = append(r.notices, n)
	}
	r.Stream = newStream(cfg, p)
	t.Cleanup(r.Close)
	return r
}

// play feeds audio as a microphone would, a detector's frame at a time.
func (r *rig) play(pcm []float32) {
	due := time.Now()
	for chunk := range slices.Chunk(pcm, frameSize) {
		due = due.Add(duration(int64(len(chunk))))
		time.Sleep(time.Until(due))
		r.Feed(chunk)
		r.worstLag = max(r.worstLag, r.Lag())
	}
}

func (r *rig) flush(t *testing.T) {
	t.Helper()
	if err := r.Flush(); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) only(final bool) []timedResult {
	r.heard.Lock()
	defer r.heard.Unlock()
	return slices.DeleteFunc(slices.Clone(r.results), func(result timedResult) bool { return result.Final != final })
}

func (r *rig) finals() []timedResult   { return r.only(true) }
func (r *rig) partials() []timedResult { return r.only(false) }

func (r *rig) text() string {
	var words []string
	for _, final := range r.finals() {
		words = append(words, strings.Fields(final.Text)...)
	}
	return strings.Join(words, " ")
}

func (r *rig) told(kind string) []asr.Note {
	r.heard.Lock()
	defer r.heard.Unlock()
	return slices.DeleteFunc(slices.Clone(r.notices), func(n asr.Note) bool { return n.Kind != kind })
}
