package ledger

import (
	"fmt"
	"time"
)

// A verdict needs this many timed words, shown by this many texts; without
// word times, this many waits.
const (
	fewestWords = 30
	fewestTexts = 8
	fewestWaits = 5
)

// nearlyAll is the percentage of words from which a verdict speaks of them all.
const nearlyAll = 98

// The built-in recognizer spaces its passes by their cost, and skips partials
// when it is behind. Its shortest step and its endpoint explain no more than these waits.
const (
	sparsePasses    Millis = 250
	skippedPartials Millis = 1000
)

// A wordCause is something that keeps words from being shown.
type wordCause int

const (
	byCapture wordCause = iota
	byQueue
	byRoundTrip
	byNextPass
	byUnsurePasses
	byFinal // no partial had the word, so it waited for the end of its utterance
	byHold  // the next pass or unsure ones; the server does not tell which
	byServerQueue
	byDecoding
	byRecognition // the server does not tell which part
	wordCauses
)

// wordCauseNames has the part of word_to_shown that holds each cause, and plain words for it.
var wordCauseNames = [wordCauses]struct{ part, words string }{
	byCapture:      {"capture", "capture"},
	byQueue:        {"transport", "the queue before the link"},
	byRoundTrip:    {"transport", "the round trip"},
	byNextPass:     {"next_pass", "the next pass"},
	byUnsurePasses: {"unsure_passes", "passes that were not yet sure"},
	byFinal:        {"recognition", "their final, as no partial had them"},
	byHold:         {"recognition", "a pass that shows them"},
	byServerQueue:  {"server_queue", "the server's queue"},
	byDecoding:     {"decoding", "decoding"},
	byRecognition:  {"recognition", "recognition"},
}

// wordDelays adds up what each cause cost all the words, so that a part counts once for each word that it delays.
type wordDelays struct {
	words, texts int
	total        [wordCauses]Millis
	delayed      [wordCauses]int
	// firstWords and finalWords are the words that an utterance's two waits delay.
	firstWords, finalWords int
}

func (d *wordDelays) add(u *Utterance) {
	if u.First != nil {
		d.firstWords += u.First.Words
	}
	if u.Final != nil {
		d.finalWords += len(u.Words)
	}
	if u.marked(MarkResent) {
		return // an outage is no ground for advice on the usual wait
	}
	var shownAt Millis
	for i := range u.Words {
		word := &u.Words[i]
		if word.Shown == nil {
			continue
		}
		d.words++
		if at := word.Audio.End + word.Shown.Total; max(at-shownAt, shownAt-at) > 10 {
			d.texts, shownAt = d.texts+1, at
		}
		for cause, delay := range causesOf(word) {
			if delay > 0 {
				d.total[cause] += delay
				d.delayed[cause]++
			}
		}
	}
}

func causesOf(word *TimedWord) (delays [wordCauses]Millis) {
	w := word.Shown
	delays[byCapture], delays[byQueue], delays[byRoundTrip] = w.Capture, w.Queue, w.Transport-w.Queue
	delays[byServerQueue], delays[byDecoding] = valueOr(w.ServerQueue, 0), valueOr(w.Decoding, 0)
	hold := valueOr(w.Hold, 0)
	delays[byRecognition] = w.Recognition - hold - delays[byServerQueue] - delays[byDecoding]
	switch {
	case w == word.Final && valueOr(w.UnsurePasses, 0) == 0:
		delays[byFinal] = hold
	case w.NextPass != nil:
		delays[byNextPass], delays[byUnsurePasses] = *w.NextPass, *w.UnsurePasses
	default:
		delays[byHold] = hold
	}
	return delays
}

// judgeWords names what keeps words from the screen for longest.
func judgeWords(h *Header, s *Summary, d *wordDelays) *Verdict {
	if d.words < fewestWords || d.texts < fewestTexts {
		return nil
	}
	var cause wordCause
	for c, total := range d.total {
		if total > d.total[cause] {
			cause = wordCause(c)
		}
	}
	v := &Verdict{Part: WordToShown + "." + wordCauseNames[cause].part}
	v.Median, _ = s.Median(v.Part)
	mean := d.total[cause] / Millis(max(1, d.delayed[cause]))
	var remedy string
	v.Kind, v.Setting, remedy = classifyWords(h, s, cause, mean)
	if remedy == "" {
		remedy = v.remedy(h)
	}
	cost := fmt.Sprintf("%.0f ms on average", mean)
	if share := 100 * d.delayed[cause] / d.words; share < nearlyAll {
		cost = fmt.Sprintf("it delays %d%% of them, by %s", share, cost)
	}
	v.Sentence = fmt.Sprintf("Words wait longest for %s: %s. %s.", wordCauseNames[cause].words, cost, v.advice(h, remedy))
	return v
}

// classifyWords returns a remedy only where the setting's usual one will not do.
func classifyWords(h *Header, s *Summary, cause wordCause, mean Millis) (kind Kind, setting, remedy string) {
	holdsBack, builtin := stabilityOf(h) > 0, h.builtin()
	switch cause {
	case byCapture:
		return Configuration, captureSetting(h, mean), ""
	case byQueue:
		kind, setting = classify(h, s, "first", "queue")
	case byRoundTrip:
		kind, setting = classify(h, s, "first", "send_to_first_resp")
	case byNextPass:
		if builtin && mean > sparsePasses {
			return Compute, "partial-model", "a quicker --partial-model shortens it, since costly passes are spaced out"
		}
		return Configuration, "", "the server sets its own pace of passes, which no setting here moves"
	case byUnsurePasses:
		if holdsBack {
			return Configuration, "stability", ""
		}
		setting = partialsModel(h)
		return Compute, setting, "a more accurate --" + setting + " shortens it, where a faster machine would not"
	case byFinal:
		if builtin && mean > skippedPartials {
			return Compute, "model", "a smaller --model shortens it, by leaving time for partials"
		}
		return Configuration, "endpoint-silence", ""
	case byHold:
		if holdsBack {
			return Configuration, "stability", ""
		}
		return Unknown, "", "only more frequent or more accurate partials shorten it"
	case byServerQueue:
		if h.Streams > 1 {
			return Compute, "streams", h.fewerStreams() + " shorten it"
		}
		return Compute, "model", ""
	case byDecoding:
		return Compute, partialsModel(h), ""
	default:
		return Unknown, "server", "only a comparison with another --server can tell more"
	}
	return kind, setting, ""
}

// partialsModel returns the setting that chooses the model of partials.
func partialsModel(h *Header) string {
	if partial := h.Effective("partial-model"); partial != "" && partial != "same" {
		return "partial-model"
	}
	return "model"
}

// captureSetting returns the setting behind a word's mean capture.
func captureSetting(h *Header, mean Millis) string {
	length, _ := time.ParseDuration(h.Effective("chunk"))
	chunk, block := ToMicros(length).Millis(), h.Input.blockPeriod().Millis()
	switch {
	case mean > chunk+block+200:
		return "dialect" // audio is held back for a batch server
	case chunk > block:
		return "chunk"
	}
	return "blocksize"
}
