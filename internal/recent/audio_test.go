package recent

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"captions/capture"
)

func TestReadGivesWhatIsHeld(t *testing.T) {
	const keep = 500
	at := func(sample int) time.Duration { return time.Duration(sample) * samplePeriod }
	random := rand.New(rand.NewPCG(1, 2))
	audio := Audio{Keep: at(keep)}
	if pcm, _ := audio.Read(0, time.Second); pcm != nil {
		t.Fatalf("an empty store gave %d samples", len(pcm))
	}
	var all []float32
	for range 2000 {
		if random.IntN(10) == 0 && len(all) > 0 {
			all = append(all, make([]float32, random.IntN(80))...) // lost
		}
		chunk := capture.Chunk{Pos: at(len(all)), PCM: make([]float32, 1+random.IntN(60))}
		for i := range chunk.PCM {
			chunk.PCM[i] = float32(len(all) + i + 1)
		}
		all = append(all, chunk.PCM...)
		audio.Add(chunk)

		from := max(0, len(all)-random.IntN(2*keep))
		to := from + random.IntN(2*keep)
		pcm, start := audio.Read(at(from), at(to))
		first, last := max(from, len(all)-keep), min(to, len(all))
		for first < min(last, samples(start)) && all[first] == 0 {
			first++ // a loss at the edge of what is held is not held
		}
		if first >= last || pcm == nil && slices.Max(all[first:last]) == 0 {
			first, last = from, from
		}
		if start != at(first) || !slices.Equal(pcm, all[first:last]) {
			t.Fatalf("%d to %d of %d: got %d samples from %d, want %d from %d",
				from, to, len(all), len(pcm), samples(start), last-first, first)
		}
		if len(audio.pieces) > keep {
			t.Fatalf("%d pieces are held", len(audio.pieces))
		}
	}
}
