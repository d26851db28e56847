package asrtest

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// A word is a burst of tone whose pitch gives its number, from 1 to 300.
const (
	WordLength = 300 * time.Millisecond
	WordGap    = 100 * time.Millisecond

	basePitch, pitchStep = 200.0, 5.0 // Hz
	frameLength          = 10 * time.Millisecond
	loud                 = 0.05
)

func samples(rate int, d time.Duration) int { return int(d * time.Duration(rate) / time.Second) }

// Silence returns that much silence.
func Silence(rate int, d time.Duration) []float32 { return make([]float32, samples(rate, d)) }

// Speak returns the words with the given numbers, with WordGap between them.
func Speak(rate int, numbers ...int) []float32 {
	var pcm []float32
	for i, n := range numbers {
		if i > 0 {
			pcm = append(pcm, Silence(rate, WordGap)...)
		}
		turn := 2 * math.Pi * (basePitch + pitchStep*float64(n)) / float64(rate)
		for s := range samples(rate, WordLength) {
			// A speech detector takes a steady tone for hum.
			level := 0.3 + 0.18*math.Cos(4*math.Pi*float64(s)/float64(samples(rate, WordLength)))
			pcm = append(pcm, float32(level*math.Sin(turn*float64(s))))
		}
	}
	return pcm
}

// A Word is one that was heard.
type Word struct {
	Number     int
	Start, End time.Duration
}

func (w Word) String() string { return fmt.Sprintf("w%d", w.Number) }

// A Hypothesis is an utterance so far.
type Hypothesis struct {
	Words []Word
	Final bool
	// At is the end of the audio that it was made from.
	At time.Duration
}

// Text returns the words, as in "w1 w2".
func (h Hypothesis) Text() string { return each(h.Words, " ", Word.String) }

// latest returns the last word as a delta.
func (h Hypothesis) latest() string {
	if n := len(h.Words); n > 1 {
		return " " + h.Words[n-1].String()
	}
	return h.Text()
}

func (h Hypothesis) start() time.Duration { return h.Words[0].Start }
func (h Hypothesis) end() time.Duration   { return h.Words[len(h.Words)-1].End }

func each(words []Word, separator string, format func(Word) string) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = format(w)
	}
	return strings.Join(texts, separator)
}

// A Recognizer hears what Speak says. It knows a word as soon as it ends.
type Recognizer struct {
	Rate int
	// Silence ends an utterance. 0 means that only Flush does.
	Silence time.Duration

	at          time.Duration
	frame, tone []float32
	words       []Word
}

// Feed returns a hypothesis for each word and each endpoint in pcm.
func (r *Recognizer) Feed(pcm []float32) []Hypothesis {
	var heard []Hypothesis
	for _, sample := range pcm {
		r.frame = append(r.frame, sample)
		if len(r.frame) < samples(r.Rate, frameLength) {
			continue
		}
		var peak float32
		for _, s := range r.frame {
			peak = max(peak, s)
		}
		newWord := peak < loud && r.endWord()
		r.at += frameLength
		switch {
		case peak >= loud:
			r.tone = append(r.tone, r.frame...)
		case newWord:
			heard = append(heard, r.Current())
		case r.Silence > 0 && len(r.words) > 0 && r.at-r.Current().end() >= r.Silence:
			heard = append(heard, r.Flush())
		}
		r.frame = r.frame[:0]
	}
	return heard
}

// Current returns the utterance so far.
func (r *Recognizer) Current() Hypothesis { return Hypothesis{Words: r.words, At: r.at} }

// Flush ends the utterance, which may have no words.
func (r *Recognizer) Flush() Hypothesis {
	r.endWord()
	h := Hypothesis{Words: r.words, Final: true, At: r.at}
	r.words = nil
	return h
}

// endWord names the tone so far by its zero crossings, leaving out its ragged ends.
func (r *Recognizer) endWord() bool {
	tone, edge := r.tone, samples(r.Rate, frameLength)
	r.tone = nil
	if len(tone) < 10*edge || edge == 0 {
		return false
	}
	var first, last, periods int
	for i := edge; i < len(tone)-edge; i++ {
		if tone[i-1] < 0 && tone[i] >= 0 {
			last = i
			if first == 0 {
				first = i
			} else {
				periods++
			}
		}
	}
	pitch := float64(periods*r.Rate) / float64(max(1, last-first))
	length := time.Duration(len(tone)/edge) * frameLength
	r.words = append(r.words, Word{int(math.Round((pitch - basePitch) / pitchStep)), r.at - length, r.at})
	return true
}
