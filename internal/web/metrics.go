package web

import (
	"math"
	"net/http"
	"slices"
	"sync"

	"captions/internal/promtext"
	"captions/internal/subtitle"
	"captions/ledger"
)

var (
	waitNames     = [2]string{"first", "final"}
	wordWaitNames = [3]string{"shown", "stable", "final"}
	// segments is in the order of subtitle.Segments.
	segments = [3]ledger.Segment{ledger.Capture, ledger.Transport, ledger.Recognition}
	parts    = [3]ledger.Part{ledger.PartInput, ledger.PartServer, ledger.PartProcess}
)

// An outageCount adds up one part's outages.
type outageCount struct {
	count  int
	away   bool
	length ledger.Millis
	// latest has the last outage of each input.
	latest map[string]ledger.Outage
}

func (c *outageCount) add(part ledger.Part, current []ledger.Outage) {
	c.away = false
	for _, o := range current {
		if o.Part != part {
			continue
		}
		if c.latest == nil {
			c.latest = map[string]ledger.Outage{}
		}
		if known, seen := c.latest[o.Input]; seen && known.Start == o.Start {
			c.length -= known.Length
		} else {
			c.count++
		}
		c.away, c.length, c.latest[o.Input] = c.away || o.End == nil, c.length+o.Length, o
	}
}

// A countedUtterance is an utterance, and how mseen of its words were observed.
type countedUtterance struct{ number, words int }

// metrics adds up a run's updates for Prometheus.
type metrics struct {
	mu                                  sync.Mutex
	segment                             [len(waitNames)][len(segments)]promtext.Histogram
	wait                                [len(waitNames)]promtext.Histogram
	wordSegment                         [len(wordWaitNames)][len(segments)]promtext.Histogram
	wordWait                            [len(wordWaitNames)]promtext.Histogram
	reading                             ledger.Reading
	valid, invalid, disconnects, alarms int
	lost                                ledger.Millis
	outages                             [len(parts)]outageCount
	// counted has the last utterance of each input.
	counted map[string]*countedUtterance
	lag     *ledger.Millis
	tracks  trackMetrics
}

func (m *metrics) add(u *subtitle.Update) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range u.Timed {
		m.addUtterance(&u.Timed[i])
	}
	m.tracks.add(&u.Update)
	for i, part := range parts {
		m.outages[i].add(part, u.Outages)
	}
	m.lag, m.alarms, m.reading, m.lost, m.disconnects = u.Lag, len(u.Alarms), u.Reading, u.Lost, u.Disconnects
}

// addUtterance takes from a reopened one only its new words: a counter can take nothing back.
func (m *metrics) addUtterance(u *ledger.Utterance) {
	if m.counted == nil {
		m.counted = map[string]*countedUtterance{}
	}
	counted := m.counted[u.Input]
	again := slices.Contains(u.Marks, ledger.MarkReopened) && counted != nil && u.Number == counted.number
	if !again {
		counted = &countedUtterance{number: u.Number}
		m.counted[u.Input] = counted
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
	for ; u.Valid && counted.words < len(u.Words); counted.words++ {
		m.observeWord(u.Words[counted.words])
	}
}

func (m *metrics) observe(wait int, split *[3]ledger.Millis) {
	if split == nil {
		return
	}
	for i, part := range split {
		m.segment[wait][i].Observe(part.Duration())
	}
	m.wait[wait].Observe((split[0] + split[1] + split[2]).Duration())
}

func (m *metrics) observeWord(word ledger.TimedWord) {
	for i, wait := range [len(wordWaitNames)]*ledger.WordWait{word.Shown, word.Stable, word.Final} {
		if wait == nil {
			continue
		}
		m.wordWait[i].Observe(wait.Total.Duration())
		for j, part := range wait.Segments() {
			m.wordSegment[i][j].Observe(part.Duration())
		}
	}
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) { m.page().Send(w) }

func (m *metrics) page() *promtext.Page {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := new(promtext.Page)
	f := p.Histogram("captions_segment_seconds",
		"Each segment of the wait for a valid utterance's first or final text.")
	for i, wait := range waitNames {
		for j, segment := range segments {
			f.Buckets(&m.segment[i][j], "segment", string(segment), "wait", wait)
		}
	}
	f = p.Histogram("captions_wait_seconds", "The whole wait for a valid utterance's first or final text.")
	for i, wait := range waitNames {
		f.Buckets(&m.wait[i], "wait", wait)
	}
	f = p.Counter("captions_utterances_total", "Finals with text. Only valid ones are timed.")
	f.Value(float64(m.valid), "valid", "true")
	f.Value(float64(m.invalid), "valid", "false")
	p.Counter("captions_lost_audio_seconds_total", "Audio that was never recognized.").Value(secondsOf(&m.lost))
	p.Counter("captions_disconnects_total", "Connections that broke.").Value(float64(m.disconnects))
	f = p.Gauge("captions_outage", "1 while the part is away.")
	for i, part := range parts {
		f.Flag(m.outages[i].away, "part", string(part))
	}
	f = p.Counter("captions_outages_total", "Outages of the part.")
	for i, part := range parts {
		f.Value(float64(m.outages[i].count), "part", string(part))
	}
	f = p.Counter("captions_outage_seconds_total", "Their length.")
	for i, part := range parts {
		f.Value(m.outages[i].length.Duration().Seconds(), "part", string(part))
	}
	p.Gauge("captions_alarms", "Diagnoses that hold now.").Value(float64(m.alarms))
	p.Gauge("captions_lag_seconds", "Age of the oldest speech not yet decoded; NaN when unknown.").
		Value(secondsOf(m.lag))

	f = p.Histogram("captions_word_segment_seconds", "Each segment of a word's wait to be shown, stable or final.")
	for i, wait := range wordWaitNames {
		for j, segment := range segments {
			f.Buckets(&m.wordSegment[i][j], "segment", string(segment), "wait", wait)
		}
	}
	f = p.Histogram("captions_word_wait_seconds", "The whole wait from a word's end; negative if it was guessed.")
	for i, wait := range wordWaitNames {
		f.Buckets(&m.wordWait[i], "wait", wait)
	}
	r := &m.reading
	// A reopened utterance can lower these, so they are no counters.
	p.Gauge("captions_final_words", "Words of the finals so far.").Value(float64(r.Words))
	p.Gauge("captions_uncaptioned_speech_seconds", "Speech so far that no final word covers.").
		Value(secondsOf(&r.UncaptionedSpeech))
	p.Counter("captions_erased_words_total", "Words taken off the screen.").Value(float64(r.ErasedWords))
	p.Gauge("captions_longest_stall_seconds", "The most speech that passed with no new text; NaN before any.").
		Value(secondsOf(r.LongestStall))
	m.tracks.write(p)
	return p
}

func secondsOf(value *ledger.Millis) float64 {
	if value == nil {
		return math.NaN()
	}
	return value.Duration().Seconds()
}
