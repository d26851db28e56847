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
	// Rethink is how many doubtful tokens may have their rivals tried.
	Rethink int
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

// tokensPerSecond caps a transcript. Scripts that are spelled in single bytes
// come near it; English needs 5.
const tokensPerSecond = 30

// Transcribe decodes one window. It stops early, with ctx's error, when ctx ends.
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
	prefix = slices.Concat(prefix, m.task(t.Language), tokensOf(r.Said))

	limit := min(m.TargetPositions, len(prefix)+8+tokensPerSecond*frames*Step/SampleRate)
	s := search{network: n, request: r, prefix: prefix, limit: limit}
	best, err := s.run(ctx)
	t.Words, t.Steps = s.write(best).finish(), n.steps
	return t, err
}

// task returns the tokens that ask for a transcript in a language.
func (m *Model) task(language string) []int {
	if !m.Multilingual() {
		return []int{m.Start, m.NoTimestamps}
	}
	return []int{m.Start, m.Languages["<|"+language+"|>"], m.Tasks["transcribe"], m.NoTimestamps}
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
