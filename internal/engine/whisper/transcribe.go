package whisper

import (
	"context"
	"slices"
	"strings"
)

// A Request is one window to transcribe.
type Request struct {
	Clips       []Clip       // heard one after another
	Spectrogram *Spectrogram // of the stream that the clips come from
	Prompt      []int

	// Said are the words with which the audio is known to begin.
	Said []Word
	// Draft is a guess at the words that follow. It only saves time: as much
	// of it as is right is confirmed in one step.
	Draft []Word
	// Open means that the audio stops in mid-speech, so that the text should too.
	Open bool
	// Rushed spends more processor time to finish sooner.
	Rushed bool

	// Language is the language to write, or "" for the one heard.
	Language string
	// Listen asks for Heard and NoSpeech even though Language is set.
	Listen bool
	// FullWindow pads the audio to 30 s as Whisper's own code does, for comparison.
	FullWindow bool
}

// A Transcript holds the words that follow Request.Said.
type Transcript struct {
	Words     []Word
	Language  string  // written
	Heard     string  // the likeliest language
	Certainty float32 // the probability of Heard
	NoSpeech  float32 // the probability that no one speaks
	Steps     int     // runs of the decoder
}

const (
	// tokensPerSecond caps a transcript. Scripts that are spelled in single
	// bytes come near it; English needs 5.
	tokensPerSecond = 30
	// A draft is checked this many tokens at a time, or fewer after a miss.
	draftTokens, redraftTokens = 48, 8
)

// Transcribe decodes greedily. It stops early, with ctx's error, when ctx ends.
func (m *Model) Transcribe(ctx context.Context, r Request) (Transcript, error) {
	n := m.borrow()
	defer m.giveBack(n)
	encoder := m.encoder
	if r.Rushed && m.rushedEncoder != nil {
		encoder = m.rushedEncoder
	}
	frames, silence := framesOf(r.Clips), padFrames
	switch {
	case r.FullWindow:
		silence = max(0, m.SourcePositions-frames)
	case r.Open:
		silence = openPadFrames
	}
	t := Transcript{Language: r.Language}
	if !m.Speaks(t.Language) { // a newer model, which made the finals, may know more
		t.Language = ""
	}
	if err := n.encode(ctx, encoder, r.Spectrogram, r.Clips, silence); err != nil {
		return t, err
	}
	if r.Listen || t.Language == "" {
		if err := n.listen(ctx, &t); err != nil {
			return t, err
		}
	}

	var prefix []int
	if len(r.Prompt) > 0 {
		prefix = append([]int{m.startOfPrev()}, r.Prompt...)
	}
	prefix = append(prefix, m.Start)
	if m.Multilingual() {
		prefix = append(prefix, m.Languages["<|"+t.Language+"|>"], m.Tasks["transcribe"])
	}
	prefix = append(append(prefix, m.NoTimestamps), tokensOf(r.Said)...)

	w := newWriter(r)
	limit := min(m.TargetPositions, len(prefix)+8+tokensPerSecond*frames*Step/SampleRate)
	err := n.generate(ctx, prefix, draft{tokens: tokensOf(r.Draft)}, limit, w)
	t.Words, t.Steps = w.finish(), n.steps
	return t, err
}

// listen asks what follows the start token: a language, or that no one speaks.
func (n *network) listen(ctx context.Context, t *Transcript) error {
	if err := n.decode(ctx, []int{n.Start}, 1); err != nil {
		return err
	}
	n.past = 0
	p, _, err := n.probabilities(0, n.Vocabulary)
	if err != nil {
		return err
	}
	t.NoSpeech, t.Heard, t.Certainty = p[n.noSpeech()], "en", 1
	var top, sum float32
	for token, id := range n.Languages {
		sum += p[id]
		if p[id] > top {
			top, t.Heard = p[id], strings.Trim(token, "<|>")
		}
	}
	if sum > 0 {
		t.Certainty = top / sum
	}
	if t.Language == "" {
		t.Language = t.Heard
	}
	return nil
}

// generate continues prefix until the text or the writer ends it, or it is
// limit tokens long. Each step also tries the draft's next tokens, and keeps
// those that the model would have chosen anyway.
func (n *network) generate(ctx context.Context, pending []int, d draft, limit int, w *writer) error {
	for size := draftTokens; n.past+len(pending) <= limit; size = redraftTokens {
		guess := d.next(size)
		if len(guess) == 0 { // a right guess at the end saves a step, and a wrong one costs little
			guess = []int{n.tokenizer.period}
		}
		guess = guess[:min(len(guess), limit-n.past-len(pending))]
		if err := n.decode(ctx, slices.Concat(pending, guess), len(guess)+1); err != nil {
			return err
		}
		n.past -= len(guess)
		for i := 0; ; i++ {
			p, contenders, err := n.textProbabilities(i, w.owed())
			if err != nil {
				return err
			}
			w.expect(n.finished(p))
			token, probability := n.tokenizer.likeliest(contenders, p)
			if token == n.End || !w.add(token, n.tokenizer.pieces[token], probability, n.focus(n.past-1)) {
				return nil
			}
			d.follow(token)
			if i == len(guess) || token != guess[i] {
				pending = []int{token}
				break
			}
			n.past++
		}
	}
	return nil
}

// finished weighs the marks that end a sentence against all that continue one.
// The end of the text counts for neither: some transcripts have no marks at all.
func (n *network) finished(probabilities []float32) float32 {
	const doubt = 0.01 // for each side, so that slight probabilities decide little
	var stop float32
	for _, id := range n.tokenizer.stops {
		stop += probabilities[id]
	}
	return (stop + doubt) / (1 - probabilities[n.End] + 2*doubt)
}

// textProbabilities weighs only text tokens and, unless it must go on, End.
func (n *network) textProbabilities(row int, goOn bool) ([]float32, []int, error) {
	logits := n.row(row)
	if goOn {
		logits[n.End] = masked
	}
	for _, id := range n.Suppressed {
		logits[id] = masked
	}
	return n.probabilities(row, n.End+1)
}
