package engine

import (
	"time"

	"captions/asr"
	"captions/internal/engine/model"
)

// A Reading is a result with what the model made it from.
type Reading struct {
	// Result has Words for a partial too.
	asr.Result
	// Probabilities has, for each of Words, that of its least likely token.
	Probabilities []float32
	// Tokens spell the text as the model wrote it.
	Tokens []int
}

// A Watcher follows a stream more closely than its results do. Its functions are called like a stream's emit.
type Watcher struct {
	// Began says that speech began at a position, and comes before its readings.
	Began func(at time.Duration)
	// Read gets every result, and also the blank final of speech in which no words were found.
	Read func(Reading)
}

// Watch gives the stream a watcher. Call it before the first Feed.
func (s *Stream) Watch(w Watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = &w
}

// announce tells the watcher of the utterance at hand if it is new, and reports whether it did.
func (s *Stream) announce() bool {
	u := s.audio.oldest()
	if s.watcher == nil || u == nil || u.continues || u.announced {
		return false
	}
	u.announced = true
	at := duration(u.speechStart)
	s.unlocked(func() { s.watcher.Began(at) })
	return true
}

// report gives the watcher a result, and the words that it was written from.
func (s *Stream) report(r asr.Result, words []model.Word) {
	if s.watcher == nil {
		return
	}
	reading := Reading{Result: r}
	if !r.Final {
		reading.Words = timeWords(r.Text, words, samples(*r.Start), samples(*r.End))
	}
	var letters []float32
	for _, w := range words {
		reading.Tokens = append(reading.Tokens, w.Tokens...)
		for range countSpoken(w.Text) {
			letters = append(letters, w.Probability)
		}
	}
	// As in timeWords, the text is matched to the words letter by letter.
	at, total := 0, max(1, countSpoken(r.Text))
	for _, w := range reading.Words.All() {
		least := float32(1)
		for range countSpoken(w.Text) {
			least = min(least, letters[at*len(letters)/total])
			at++
		}
		reading.Probabilities = append(reading.Probabilities, least)
	}
	s.unlocked(func() { s.watcher.Read(reading) })
}
