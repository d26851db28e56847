package whisper

import (
	"flag"
	"fmt"
	"testing"

	"captions/internal/engine/model"
)

var benchModel = flag.String("model", "base", "the model that BenchmarkSteps times")

// BenchmarkSteps times the parts of a pass.
func BenchmarkSteps(b *testing.B) {
	checkpoint, graphs := prepared(b, *benchModel)
	for _, threads := range []int{1, 2} {
		m := must(Open(checkpoint, graphs, model.Threads{Usual: threads})).(*Model)
		n, spectrogram := m.borrow(), new(Spectrogram)
		time := func(name string, step func() error) {
			b.Run(fmt.Sprintf("threads=%d/%s", threads, name), func(b *testing.B) {
				for b.Loop() {
					if err := step(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		for _, seconds := range []int{1, 7, 3} { // the decoder hears the last
			clips := []model.Clip{{PCM: speech(seconds)}}
			time(fmt.Sprintf("encode_%ds", seconds), func() error {
				return n.encode(b.Context(), m.encoder, spectrogram, clips, padFrames)
			})
		}
		text := must(m.tokens(" The morning train was late again."))
		for _, draft := range []int{1, len(text)} {
			time(fmt.Sprintf("check_%d_tokens", draft), func() error {
				n.past = 0
				err := n.decode(b.Context(), append(m.task("transcribe", "en"), text[:draft]...), draft+1)
				for row := 0; row <= draft && err == nil; row++ {
					_, _, err = n.textProbabilities(row, false)
					peak(n.attention(row))
				}
				return err
			})
		}
		// One step for several tokens reads the weights once, as a batch across streams would at best.
		for _, tokens := range []int{1, 2, 4} {
			time(fmt.Sprintf("step_of_%d", tokens), func() error {
				n.past = 4
				return n.decode(b.Context(), text[:tokens], tokens)
			})
		}
		m.Close()
	}
}
