package whisper

import (
	"context"
	"fmt"
	"math"
	"slices"

	"captions/internal/engine/model"
)

// share gives each token a stretch of the first frames, in order, such that
// it paid the most attention there. It returns where each stretch begins, and where the last ends.
func share(attention [][]float32, frames int) []int {
	const floor = 0.01 // attention below this says nothing
	count := len(attention)
	best, entered := make([]float64, frames+1), make([]bool, count*(frames+1))
	for t := range frames {
		best[t+1] = math.Inf(-1)
	}
	for i, row := range attention {
		for t := 1; t <= frames; t++ {
			if stay := best[t-1] + math.Log(float64(row[t-1])+floor); stay >= best[t] {
				best[t], entered[i*(frames+1)+t] = stay, true
			}
		}
	}
	bounds, t := make([]int, count+1), frames
	bounds[count] = frames
	for i := count - 1; i >= 0; i-- {
		for entered[i*(frames+1)+t] {
			t--
		}
		bounds[i] = t
	}
	return bounds
}

// time gives each token of t its stretch of the audio. The words given take theirs first.
func (s *search) time(t text) {
	var attention [][]float32
	for i := len(s.prefix) - len(tokensOf(s.request.Said)); i < len(s.prefix); i++ {
		attention = append(attention, s.attention(i-1))
	}
	given := len(attention)
	for _, c := range t {
		attention = append(attention, c.attention)
	}
	bounds := share(attention, framesOf(s.request.Clips...))[given:]
	for i := range t {
		t[i].from, t[i].to = bounds[i], bounds[i+1]
	}
}

// Align implements model.Decoder.
func (m *decoder) Align(
	ctx context.Context, clips []model.Clip, language string, words []string,
) ([]model.Word, error) {
	placed := make([]model.Word, len(words))
	for i, word := range words {
		tokens, err := m.tokens(word)
		if err != nil {
			return nil, err
		}
		placed[i] = model.Word{Text: word, Tokens: tokens}
	}
	task := m.task("transcribe", language)
	tokens := slices.Concat(task, tokensOf(placed))
	if len(tokens) > m.TargetPositions {
		return nil, fmt.Errorf("%d words are more than the model takes at once", len(words))
	}
	n := m.borrow()
	defer m.giveBack(n)
	if err := n.encode(ctx, m.encoder, &m.spectrogram, clips, padFrames); err != nil {
		return nil, err
	}
	if err := n.decode(ctx, tokens, 1); err != nil {
		return nil, err
	}
	var attention [][]float32
	for i := len(task); i <= len(tokens); i++ { // the last row is that of End
		attention = append(attention, n.attention(i-1))
	}
	bounds, at := share(attention, framesOf(clips...)), 0
	for i := range placed {
		w, last := &placed[i], at
		for j, token := range w.Tokens {
			if !m.tokenizer.silent(token) {
				last = at + j
			}
		}
		w.First, w.Last = position(clips, peak(attention[at])), position(clips, peak(attention[last]))
		w.Start, w.End = span(clips, bounds[at], bounds[last+1])
		tighten(w)
		at += len(w.Tokens)
	}
	return placed, nil
}

// tighten takes out of a word the pauses that were shared out with it.
func tighten(w *model.Word) {
	const before, after = model.SampleRate / 5, model.SampleRate * 6 / 10 // the most, around where it is spoken
	const early = 2 * model.Step                                          // attention moves on before the sound does
	w.Start = min(max(w.Start+early, w.First-before), w.End)
	w.End = max(min(w.End+early, w.Last+after), w.Start)
}

// position is where an encoder frame lies in the stream; the padding follows the last clip.
func position(clips []model.Clip, frame int) int64 {
	for _, clip := range clips {
		if frame < framesOf(clip) {
			return clip.Start + int64(frame*model.Step)
		}
		frame -= framesOf(clip)
	}
	return clips[len(clips)-1].End() + int64(frame*model.Step)
}

// span is where a stretch of frames lies in the stream.
func span(clips []model.Clip, from, to int) (start, end int64) {
	start = position(clips, from)
	return start, max(start, position(clips, max(0, to-1))+model.Step)
}
