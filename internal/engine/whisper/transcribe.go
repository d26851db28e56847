package whisper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"captions/internal/engine/model"
)

// Every pass reads the prompt, and the decoder holds 448 tokens in all.
const longestPrompt = 128

// A decoder is a model with one stream's prompt and recent audio.
type decoder struct {
	*Model
	prompt      []int
	spectrogram Spectrogram
}

// NewDecoder implements model.Model.
func (m *Model) NewDecoder(prompt string) (model.Decoder, error) {
	prompt = strings.Join(strings.Fields(prompt), " ")
	if prompt == "" {
		return &decoder{Model: m}, nil
	}
	tokens, err := m.tokens(" " + prompt[:min(len(prompt), 32*longestPrompt)])
	if len(tokens) > longestPrompt {
		return nil, fmt.Errorf("--prompt is longer than the %d tokens (about 80 words) that fit; "+
			"keep only the names and terms that come out wrong", longestPrompt)
	}
	return &decoder{Model: m, prompt: tokens}, err
}

// tokensPerSecond caps a transcript. Scripts that are spelled in single bytes
// come near it; English needs 5.
const tokensPerSecond = 30

// nowhere is a position that no stream has, so that the spectrogram takes no audio for the silence put there.
const nowhere = -model.Step << 40

// Transcribe decodes one window. It stops early, with ctx's error, when ctx ends.
func (m *decoder) Transcribe(ctx context.Context, r model.Request) (model.Transcript, error) {
	n := m.borrow()
	defer m.giveBack(n)
	encoder := m.encoder
	if r.Rushed && m.rushedEncoder != nil {
		encoder = m.rushedEncoder
	}
	frames, silence := framesOf(r.Clips...), padFrames
	if r.Open {
		silence = openPadFrames
	} else if r.Roomy {
		silence = deepPadFrames
	}
	t := model.Transcript{Language: r.Language}
	if !m.Speaks(t.Language) { // a newer model, which made the finals, may know more
		t.Language = ""
	}
	lead := model.Clip{Start: nowhere, PCM: make([]float32, r.Lead)}
	if err := n.encode(ctx, encoder, &m.spectrogram, append([]model.Clip{lead}, r.Clips...), silence); err != nil {
		return t, err
	}
	if r.Listen || t.Language == "" {
		if err := n.listen(ctx, &t, r.Among); err != nil || t.Heard == r.Unless {
			return t, err
		}
	}

	var prefix []int
	prompt := slices.Concat(m.prompt, tokensOf(r.Before))
	if t.Language == "zh" && !r.Translate {
		prompt = slices.Concat(m.tokenizer.chinese, prompt)
	}
	if r.Digits {
		prompt = m.tokenizer.spell(digitStyle)
	}
	if len(prompt) > 0 {
		prefix = append([]int{m.startOfPrev()}, prompt[:min(len(prompt), m.TargetPositions/2)]...)
	}
	task := "transcribe"
	if r.Translate {
		task = "translate"
	}
	prefix = slices.Concat(prefix, m.task(task, t.Language), tokensOf(r.Said))

	limit := min(m.TargetPositions, len(prefix)+8+tokensPerSecond*frames*model.Step/model.SampleRate)
	s := search{network: n, request: r, prefix: prefix, limit: limit, lead: framesOf(lead)}
	best, err := s.run(ctx)
	if err != nil {
		return t, err
	}
	s.time(best)
	written := s.write(best)
	t.Looped = written.restarted()
	t.Words, t.Steps = written.finish(), n.steps
	return t, nil
}

// task returns the tokens that ask for a task on speech in a language.
func (m *Model) task(task, language string) []int {
	if !m.Multilingual() {
		return []int{m.Start, m.NoTimestamps}
	}
	return []int{m.Start, m.Languages["<|"+language+"|>"], m.Tasks[task], m.NoTimestamps}
}

// listen asks what follows the start token: a language, or that no one speaks.
func (n *network) listen(ctx context.Context, t *model.Transcript, among []string) error {
	if err := n.decode(ctx, []int{n.Start}, 1); err != nil {
		return err
	}
	n.past = 0
	p, _, err := n.probabilities(0, n.Vocabulary)
	if err != nil {
		return err
	}
	t.NoSpeech, t.Heard, t.Certainty = p[n.noSpeech()], "en", 1
	if among != nil { // the choice is made even if none of them is likely
		t.Heard, t.Certainty = among[0], 0
	}
	var top, sum float32
	for token, id := range n.Languages {
		code := strings.Trim(token, "<|>")
		if among != nil && !slices.Contains(among, code) {
			continue
		}
		sum += p[id]
		if p[id] > top {
			top, t.Heard = p[id], code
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
