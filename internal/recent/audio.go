// Package recent keeps a run's latest audio, for work that is done beside recognition.
package recent

import (
	"slices"
	"sort"
	"sync"
	"time"

	"captions/capture"
)

// Audio holds the latest chunks of one input, by their position in it. Its
// methods may be called concurrently.
type Audio struct {
	// Keep is how much is held. A file is read ahead of its text by the reconnect
	// buffer and by whatever the server queues, so that needs some minutes.
	Keep time.Duration

	mu     sync.Mutex
	pieces []piece
}

type piece struct {
	start int // in samples
	pcm   []float32
}

func (p piece) end() int { return p.start + len(p.pcm) }

const samplePeriod = time.Second / capture.Rate

func samples(d time.Duration) int { return int(d.Round(samplePeriod) / samplePeriod) }

// Add takes the next chunk, whose samples it shares. It may be called on the capture path.
func (a *Audio) Add(c capture.Chunk) {
	a.mu.Lock()
	defer a.mu.Unlock()
	added := piece{samples(c.Pos), c.PCM}
	a.pieces = append(a.pieces, added)
	old := a.after(added.end() - samples(a.Keep))
	clear(a.pieces[:old])
	a.pieces = a.pieces[old:]
}

// Read returns a copy of the 16 kHz audio between two positions, with silence
// where some was lost. Only what is held is returned: start is later than from
// if that has been forgotten, and pcm is short if the rest has not come yet.
func (a *Audio) Read(from, to time.Duration) (pcm []float32, start time.Duration) {
	a.mu.Lock()
	first, last := samples(from), samples(to)
	if n := len(a.pieces); n > 0 {
		last = min(last, a.pieces[n-1].end())
		first = max(first, a.pieces[0].start, a.pieces[n-1].end()-samples(a.Keep))
	}
	if len(a.pieces) == 0 || first >= last {
		a.mu.Unlock()
		return nil, from
	}
	held := slices.Clone(a.pieces[a.after(first) : a.after(last-1)+1])
	a.mu.Unlock() // Add must not wait for a long copy

	pcm = make([]float32, last-first)
	for _, p := range held {
		if p.start < last {
			copy(pcm[max(0, p.start-first):], p.pcm[max(0, first-p.start):])
		}
	}
	return pcm, time.Duration(first) * samplePeriod
}

// after returns the index of the first piece that ends after a sample.
func (a *Audio) after(sample int) int {
	return sort.Search(len(a.pieces), func(i int) bool { return a.pieces[i].end() > sample })
}
