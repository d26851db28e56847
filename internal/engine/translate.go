package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
)

// TranslationModel is the smallest that translates faithfully.
const TranslationModel = "small"

const (
	// A sentence translates better whole, so it is cut later than a caption is.
	longestSentence = 20 * time.Second
	// Speech after the last that a translation listened to was left out, if there is this much.
	leftOut = 1500 * time.Millisecond
	// Speech with no lull leaves no idle moment, and its translation must still come.
	translationPatience = time.Second
)

// untranslatable stands for speech of which the model made only a loop.
const untranslatable = "[not translated]"

// A Translator turns speech into English with the model's own task. It lives as long as its engine.
type Translator struct {
	// Model is the Hugging Face id, or the folder.
	Model  string
	engine *Engine
	model  model.Model
	// oneThread means that Translate runs at low priority, and need not yield.
	oneThread bool
}

// NewTranslator sets up and loads the named model, unless the engine has it. With no name it takes the
// engine's own if that translates well, and else TranslationModel.
func (e *Engine) NewTranslator(ctx context.Context, name string) (*Translator, error) {
	return e.newTranslator(ctx, name, forTranslating)
}

// NewLiveTranslator is NewTranslator for a talk that is being captioned. With few cores, the gaps between
// its passes are too short for an encoder to yield in, so the system's scheduler shares them out instead.
func (e *Engine) NewLiveTranslator(ctx context.Context, name string) (*Translator, error) {
	if threadsHavePriority && e.cores < 4 {
		return e.newTranslator(ctx, name, forOneThread)
	}
	return e.NewTranslator(ctx, name)
}

func (e *Engine) newTranslator(ctx context.Context, name string, why purpose) (*Translator, error) {
	t := &Translator{Model: e.info.Model, engine: e, oneThread: why == forOneThread}
	if name == "" && e.model.Translates() == model.Well {
		if !t.oneThread {
			t.model = e.model
			return t, nil
		}
		name = e.cfg.Model
	}
	cfg := e.cfg.with(cmp.Or(name, TranslationModel))
	if name == "" && !Downloaded(cfg) {
		cfg.Log.Info().Msgf("%s is not fit to translate, so Whisper %s is fetched for that (1 GB, once)",
			t.Model, cfg.Model)
	}
	in, err := install(ctx, cfg, false)
	if err != nil {
		return nil, err
	}
	t.Model = in.checkpoint.Name
	if t.model, err = e.open(ctx, in, why); err != nil {
		return nil, err
	}
	if t.model.Translates() == model.NotAtAll {
		return nil, fmt.Errorf("model %s was not trained to translate; choose %s, or a larger one "+
			"that is not turbo, distilled or English-only", t.Model, TranslationModel)
	}
	return t, nil
}

// Poor reports whether the model is too small to be trusted.
func (t *Translator) Poor() bool { return t.model.Translates() == model.Poorly }

// NewStream is Engine.NewStream for a recording. It gives only finals, in English, and drops no audio.
// cfg.Language is the one spoken.
func (t *Translator) NewStream(cfg StreamConfig, emit func(asr.Result), notify func(asr.Note)) (*Stream, error) {
	cfg.Wait, cfg.FinalsOnly = true, true
	return t.engine.startStream(cfg, t, emit, notify)
}

// Translate returns the English of some 16 kHz audio, which is empty if nothing could be made of it.
// Live streams come first.
func (t *Translator) Translate(ctx context.Context, cfg StreamConfig, pcm []float32) (string, error) {
	var sentences []string
	cfg.EndpointAuto, cfg.EndpointSilence = false, longestSentence
	s, err := t.NewStream(cfg, func(r asr.Result) { sentences = append(sentences, r.Text) }, nil)
	if err != nil {
		return "", err
	}
	if t.oneThread {
		s.lowerPriority()
	} else {
		s.Yield(translationPatience)
	}
	defer context.AfterFunc(ctx, s.Close)()
	s.Feed(pcm)
	err = s.Flush()
	s.Close()
	if slices.Equal(sentences, []string{untranslatable}) {
		sentences = nil
	}
	return strings.Join(sentences, " "), cmp.Or(ctx.Err(), err)
}

// lowerPriority lets each run of a graph begin at once, at low priority. The rest of a pass is Go, which
// keeps the usual one: the garbage collector would stop all else until a starved thread had run.
func (s *Stream) lowerPriority() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = func(ctx context.Context, run func(context.Context) error) (err error) {
		atLowPriority(func() { err = run(ctx) })
		return err
	}
}

// translate decodes an utterance into English. Whisper often stops after one sentence of two, so what
// follows the last speech that it listened to is decoded in turn.
func (s *Stream) translate(ctx context.Context, p *pass) (outcome, error) {
	u, o := &p.heard, outcome{language: "en", consumed: p.end}
	attempt := func(r model.Request) (model.Transcript, error) {
		t, err := s.decoder.Transcribe(ctx, r)
		o.decoded, o.steps = o.decoded+length(r.Clips), o.steps+t.Steps
		return t, err
	}
	for from := u.Start; from < p.end; {
		r := model.Request{
			Clips: u.clips(from, p.end, longestPause), Translate: true, Listen: true, Rethink: rethink,
			Lead: u.lead(from), Language: s.choice.code, Among: s.choice.among,
		}
		t, err := attempt(r)
		if err == nil && derailed(t) { // it was guessing, and any change in what it hears may settle that
			r.Roomy = true
			t, err = attempt(r)
		}
		switch {
		case err != nil || invented(t):
			return o, err
		case derailed(t):
			o.words = append(o.words, model.Word{Text: " " + untranslatable, First: from, Start: from, End: p.end})
			return o, nil
		case len(t.Words) == 0 || guessedStock(t.Words):
			return o, nil
		}
		o.words = slices.Concat(o.words, t.Words)
		from = u.unheard(t.Words, from, p.end)
	}
	return o, nil
}

// derailed reports a text that began to loop in mid-sentence. One that only started over is whole.
func derailed(t model.Transcript) bool {
	return t.Looped && (len(t.Words) == 0 || !endsSentence(t.Words[len(t.Words)-1]))
}

// unheard returns where the speech begins that follows the pause after all that some words listened to,
// or end if there is too little of it.
func (r recording) unheard(words []model.Word, from, end int64) int64 {
	for _, w := range words { // a translation has an order of its own
		from = max(from, w.Last)
	}
	for _, s := range r.stretches(end) {
		if start := alignDown(s.from - samples(sentencePause/2)); start > from && r.speechIn(start, end) >= leftOut {
			return start
		}
	}
	return end
}
