package engine

import (
	"math"
	"slices"
	"time"

	"captions/internal/engine/model"
)

// history is the end of the last utterance. Put in front of the next, with its
// words given, it keeps short utterances from looping and carries a sentence
// across a cut.
type history struct {
	clips    []model.Clip
	words    []model.Word
	text     []model.Word // words, and more before them
	end      int64
	finished bool // a sentence ends with it
	language string
	ahead    []model.Word // heard beyond a cut for length: a draft of what follows
}

const (
	// A short utterance or a partial hears the short history, and the rest of a sentence the long.
	shortHistory, longHistory = 1200 * time.Millisecond, 3500 * time.Millisecond
	rememberedWords           = 24
	longestWord               = 3 * time.Second // with the pause before it
	// Longer speech gains nothing from history, and may copy its mistakes.
	standsAlone = 1200 * time.Millisecond
	// After a longer silence, what was said before is no guide.
	sameSubject = 10 * time.Second
	// A word this far from the end of a pass is not decoded again before the final.
	settleAfter = 900 * time.Millisecond
	// A partial hears this much of the settled speech.
	runUp = 600 * time.Millisecond
	// A final cut for length hears this much beyond the cut.
	lookAhead = 1500 * time.Millisecond
	// An utterance is heard after this much at least. More silence makes Whisper invent words.
	leastLead = 200 * time.Millisecond
	// Longer pauses are shortened, as Whisper stops at them.
	longestPause  = 640 * time.Millisecond
	shortestPause = 128 * time.Millisecond
)

// clips returns the audio between two positions, less the middle of each pause
// longer than pause.
func (r recording) clips(start, end int64, pause time.Duration) []model.Clip {
	var clips []model.Clip
	take := func(to int64) {
		if to > start {
			clips = append(clips, model.Clip{Start: start, PCM: r.PCM[start-r.Start : to-r.Start]})
		}
	}
	margin := samples(pause / 2)
	quietFrom := start
	for i, f := range r.frames {
		at := r.firstFrame + int64(i)*frameSize
		if at >= end {
			break
		}
		if !f.speech {
			continue
		}
		if from, to := alignDown(quietFrom+margin), alignDown(at-margin); to > from {
			take(from)
			start = to
		}
		quietFrom = max(quietFrom, at+frameSize)
	}
	take(min(end, quietFrom+margin))
	return clips
}

// lead returns the silence that a window from a position needs in front. Whisper often leaves out a word at the
// very start of a window, where it lies if speech begins with the stream, or just after a flush.
func (u *utterance) lead(start int64) int64 {
	if u.continues || start > u.Start {
		return 0
	}
	return max(0, samples(leastLead)-(u.speechStart-u.Start))
}

// lastWords finds where the words from a position on begin: the number of the
// first, and the quietest moment between it and the word before.
func (r recording) lastWords(words []model.Word, position int64) (first int, start int64) {
	for first = len(words) - 1; first > 0; first-- {
		from, to := words[first-1].Last, words[first].First
		if to <= position && from >= r.Start && from < to {
			return first, r.quietest(from, to)
		}
	}
	return 0, r.Start
}

func (r recording) quietest(from, to int64) int64 {
	best, least := alignDown(from), float32(math.MaxFloat32)
	for at := best; at < to && at+model.Step <= r.End(); at += model.Step {
		var energy float32
		for _, v := range r.PCM[at-r.Start:][:model.Step] {
			energy += v * v
		}
		if energy < least {
			best, least = at, energy
		}
	}
	return best
}

// then returns the history after an utterance's words, which end at end.
func (h history) then(u *utterance, end int64, words []model.Word, language string) history {
	if language != h.language || duration(u.Start-h.end) > sameSubject {
		h = history{}
	}
	text := slices.Concat(h.text, words)
	next := history{text: text[max(0, len(text)-rememberedWords):], language: language, end: end}
	if u.continues {
		next.clips, next.words = slices.Clone(h.clips), h.words
	}
	for _, clip := range u.clips(u.Start, end, longestPause) {
		next.clips = append(next.clips, model.Clip{Start: clip.Start, PCM: slices.Clone(clip.PCM)})
	}
	next.words = slices.Concat(next.words, words)
	return next.last(longHistory)
}

// last shortens the history's audio to some length or a little more, so that it begins with a word.
func (h history) last(least time.Duration) history {
	for i := len(h.words) - 1; i > 0; i-- {
		previous, w := h.words[i-1], h.words[i]
		_, clips := splitClips(h.clips, (previous.End+w.Start)/2-model.Step)
		if previous.Last < w.First && length(clips) >= least {
			h.clips, h.words = clips, h.words[i:]
			break
		}
	}
	if length(h.clips) > least+longestWord {
		h.clips, h.words = nil, nil
	}
	return h
}

func length(clips []model.Clip) time.Duration {
	var total int64
	for _, clip := range clips {
		total += int64(len(clip.PCM))
	}
	return duration(total)
}

// before counts the words that come before a position. It goes by the last
// that does, since a word's place can be misjudged.
func before(words []model.Word, position int64) int {
	n := len(words)
	for n > 0 && words[n-1].First >= position {
		n--
	}
	return n
}

// A stretch is speech between two pauses.
type stretch struct{ from, to int64 }

// stretches divides the speech before a position at each pause that may part two sentences.
func (r recording) stretches(end int64) (all []stretch) {
	for i, f := range r.frames {
		switch at := r.firstFrame + int64(i)*frameSize; {
		case !f.speech || at+frameSize > end:
		case len(all) > 0 && duration(at-all[len(all)-1].to) < sentencePause:
			all[len(all)-1].to = at + frameSize
		default:
			all = append(all, stretch{at, at + frameSize})
		}
	}
	return all
}

// speechIn returns how much speech lies between two positions.
func (r recording) speechIn(from, to int64) (total time.Duration) {
	for i, f := range r.frames {
		if at := r.firstFrame + int64(i)*frameSize; f.speech && at >= from && at+frameSize <= to {
			total += frameLength
		}
	}
	return total
}

// withoutLeads takes out of each word's time the silence before it.
func (r recording) withoutLeads(words []model.Word) []model.Word {
	words = slices.Clone(words)
	for i := range words {
		w := &words[i]
		// The detector is about a frame late.
		for w.Start+frameSize <= min(w.First, w.End) && r.speechIn(w.Start-frameSize, w.Start+3*frameSize) == 0 {
			w.Start += frameSize
		}
	}
	return words
}

// endOf returns where a word ends. Before speech that was left out it may claim too much, but no word spans a pause.
func (r recording) endOf(w model.Word) int64 {
	for i, f := range r.frames {
		if at := r.firstFrame + int64(i)*frameSize; !f.speech && at > w.Last && at < w.End {
			return at
		}
	}
	return w.End
}
