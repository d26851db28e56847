package web

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"sync"

	"captions/internal/subtitle"
	"captions/ledger"
)

var (
	waitNames     = [2]string{"first", "final"}
	wordWaitNames = [3]string{"shown", "stable", "final"}
	// segments is in the order of subtitle.Segments.
	segments = [3]ledger.Segment{ledger.Capture, ledger.Transport, ledger.Recognition}
	parts    = [3]ledger.Part{ledger.PartInput, ledger.PartServer, ledger.PartProcess}
	// bounds reach from a loopback round trip to a server far behind, in seconds.
	bounds = [...]float64{.001, .0025, .005, .01, .025, .05, .1, .2, .3, .4, .5, .6, .75, 1, 1.5, 2, 3, 5, 10, math.Inf(1)}
)

type histogram struct {
	// counts holds how many values were at or below each bound.
	counts [len(bounds)]int
	sum    float64
}

func (h *histogram) observe(value ledger.Millis) {
	seconds := value.Duration().Seconds()
	h.sum += seconds
	for i, bound := range bounds {
		if seconds <= bound {
			h.counts[i]++
		}
	}
}

func (h *histogram) append(out []byte, name, labels string) []byte {
	for i, bound := range bounds {
		out = fmt.Appendf(out, "%s_bucket{%s,le=\"%v\"} %d\n", name, labels, bound, h.counts[i])
	}
	return fmt.Appendf(out, "%[1]s_sum{%[2]s} %[3]v\n%[1]s_count{%[2]s} %[4]d\n", name, labels, h.sum, h.counts[len(bounds)-1])
}

// An outageCount adds up one part's outages.
type outageCount struct {
	count int
	away  bool
	// earlier is the length of all but the latest.
	earlier ledger.Millis
	latest  ledger.Outage
}

func (c *outageCount) add(part ledger.Part, current []ledger.Outage) {
	i := slices.IndexFunc(current, func(o ledger.Outage) bool { return o.Part == part })
	c.away = i >= 0 && current[i].End == nil
	if i < 0 {
		return
	}
	if c.count == 0 || current[i].Start != c.latest.Start {
		c.count++
		c.earlier += c.latest.Length
	}
	c.latest = current[i]
}

// metrics writes Prometheus's text format itself, because linking the client
// library adds a tenth to the memory of every run, with --web or without.
type metrics struct {
	mu                                  sync.Mutex
	segment                             [len(waitNames)][len(segments)]histogram
	wait                                [len(waitNames)]histogram
	wordSegment                         [len(wordWaitNames)][len(segments)]histogram
	wordWait                            [len(wordWaitNames)]histogram
	reading                             ledger.Reading
	valid, invalid, disconnects, alarms int
	lost                                ledger.Millis
	outages                             [len(parts)]outageCount
	// counted is the last utterance, and how many of its words were observed.
	counted struct{ number, words int }
	lag     *ledger.Millis
}

func (m *metrics) add(u *subtitle.Update) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range u.Timed {
		m.addUtterance(&u.Timed[i])
	}
	for i, part := range parts {
		m.outages[i].add(part, u.Outages)
	}
	m.lag, m.alarms, m.reading, m.lost, m.disconnects = u.Lag, len(u.Alarms), u.Reading, u.Lost, u.Disconnects
}

// addUtterance takes from a reopened one only its new words: a counter can take nothing back.
func (m *metrics) addUtterance(u *ledger.Utterance) {
	again := slices.Contains(u.Marks, ledger.MarkReopened) && m.valid+m.invalid > 0 && u.Number == m.counted.number
	if !again {
		m.counted.number, m.counted.words = u.Number, 0
	}
	switch {
	case again:
	case u.Valid:
		m.valid++
		w := waitsOf(u)
		m.observe(0, w.First)
		m.observe(1, w.Final)
	default:
		m.invalid++
	}
	for ; u.Valid && m.counted.words < len(u.Words); m.counted.words++ {
		m.observeWord(u.Words[m.counted.words])
	}
}

func (m *metrics) observe(wait int, split *[3]ledger.Millis) {
	if split == nil {
		return
	}
	for i, part := range split {
		m.segment[wait][i].observe(part)
	}
	m.wait[wait].observe(split[0] + split[1] + split[2])
}

func (m *metrics) observeWord(word ledger.TimedWord) {
	for i, wait := range [len(wordWaitNames)]*ledger.WordWait{word.Shown, word.Stable, word.Final} {
		if wait == nil {
			continue
		}
		m.wordWait[i].observe(wait.Total)
		for j, part := range wait.Segments() {
			m.wordSegment[i][j].observe(part)
		}
	}
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(m.text()) // a scraper that has left needs no answer
}

func (m *metrics) text() (out []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	declare := func(name, kind, help string) string {
		out = fmt.Appendf(out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		return name
	}
	sample := func(name string, value float64) { out = fmt.Appendln(out, name, value) }

	name := declare("captions_segment_seconds", "histogram", "Each segment of the wait for a valid utterance's first or final text.")
	for i, wait := range waitNames {
		for j, segment := range segments {
			out = m.segment[i][j].append(out, name, fmt.Sprintf("segment=%q,wait=%q", segment, wait))
		}
	}
	name = declare("captions_wait_seconds", "histogram", "The whole wait for a valid utterance's first or final text.")
	for i, wait := range waitNames {
		out = m.wait[i].append(out, name, fmt.Sprintf("wait=%q", wait))
	}
	name = declare("captions_utterances_total", "counter", "Finals with text. Only valid ones are timed.")
	sample(name+`{valid="true"}`, float64(m.valid))
	sample(name+`{valid="false"}`, float64(m.invalid))
	sample(declare("captions_lost_audio_seconds_total", "counter", "Audio that was never recognized."), m.lost.Duration().Seconds())
	sample(declare("captions_disconnects_total", "counter", "Connections that broke."), float64(m.disconnects))
	byPart := func(name string, value func(*outageCount) float64) {
		for i, part := range parts {
			sample(fmt.Sprintf("%s{part=%q}", name, part), value(&m.outages[i]))
		}
	}
	byPart(declare("captions_outage", "gauge", "1 while the part is away."), func(c *outageCount) float64 {
		if c.away {
			return 1
		}
		return 0
	})
	byPart(declare("captions_outages_total", "counter", "Outages of the part."),
		func(c *outageCount) float64 { return float64(c.count) })
	byPart(declare("captions_outage_seconds_total", "counter", "Their length."),
		func(c *outageCount) float64 { return (c.earlier + c.latest.Length).Duration().Seconds() })
	sample(declare("captions_alarms", "gauge", "Diagnoses that hold now."), float64(m.alarms))
	sample(declare("captions_lag_seconds", "gauge", "Age of the oldest speech not yet decoded; NaN when unknown."),
		secondsOf(m.lag))

	name = declare("captions_word_segment_seconds", "histogram",
		"Each segment of a word's wait to be shown, stable or final.")
	for i, wait := range wordWaitNames {
		for j, segment := range segments {
			out = m.wordSegment[i][j].append(out, name, fmt.Sprintf("segment=%q,wait=%q", segment, wait))
		}
	}
	name = declare("captions_word_wait_seconds", "histogram",
		"The whole wait from a word's end; negative if it was guessed.")
	for i, wait := range wordWaitNames {
		out = m.wordWait[i].append(out, name, fmt.Sprintf("wait=%q", wait))
	}
	r := &m.reading
	// A reopened utterance can lower these, so they are no counters.
	sample(declare("captions_final_words", "gauge", "Words of the finals so far."), float64(r.Words))
	sample(declare("captions_uncaptioned_speech_seconds", "gauge", "Speech so far that no final word covers."),
		secondsOf(&r.UncaptionedSpeech))
	sample(declare("captions_erased_words_total", "counter", "Words taken off the screen."), float64(r.ErasedWords))
	sample(declare("captions_longest_stall_seconds", "gauge",
		"The most speech that passed with no new text; NaN before any."),
		secondsOf(r.LongestStall))
	return out
}

func secondsOf(value *ledger.Millis) float64 {
	if value == nil {
		return math.NaN()
	}
	return value.Duration().Seconds()
}
