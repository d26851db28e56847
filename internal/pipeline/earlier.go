package pipeline

import (
	"strings"
	"time"

	"captions/asr"
	"captions/ledger"
)

// longestEarlier is how much of a phrase a new connection is told of.
const longestEarlier = 3 * time.Second

// earlier returns the last words of a final that was cut in mid-speech, with their audio, or else nil.
// Call it before the final is settled, which lets that audio go.
func (b *backlog) earlier(final asr.Result) *asr.Earlier {
	words := final.Words.All()
	if final.Reason != ledger.EndedByLength || final.Start == nil || final.End == nil {
		return nil
	}
	from, to := *final.Start, *final.End
	for len(words) > 0 && to-from > longestEarlier {
		from, words = words[0].End.Duration(), words[1:]
	}
	if len(words) == 0 || from >= to {
		return nil
	}
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.Text)
	}
	pcm := make([]float32, samples(to-from))

	b.mu.Lock()
	defer b.mu.Unlock()
	for _, it := range b.items {
		if it.Pos < to && it.end() > from {
			copy(pcm[samples(max(0, it.Pos-from)):], it.PCM[min(len(it.PCM), samples(max(0, from-it.Pos))):])
		}
	}
	return &asr.Earlier{PCM: pcm, Text: text.String(), Language: final.Language}
}
