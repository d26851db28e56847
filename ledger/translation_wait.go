package ledger

import (
	"cmp"
	"maps"
	"slices"
)

// TranslationSegment follows recognition, for the readers of a track.
const TranslationSegment Segment = "translation"

// The figures of a translation. The first three sum to TranslationTotal.
const (
	TranslationOriginal  = "translation.original"
	TranslationQueue     = "translation.queue"
	TranslationTranslate = "translation.translate"
	TranslationTotal     = "translation.total"
	TranslationGather    = "translation.gather"
)

// TranslationMetricNames lists those names. Only a run with tracks has their figures.
func TranslationMetricNames() []string {
	return []string{TranslationOriginal, TranslationQueue, TranslationTranslate, TranslationTotal, TranslationGather}
}

// A TimedTranslation is a translation, and the wait for it.
type TimedTranslation struct {
	Translation
	// Wait is nil if nothing was translated, or the original's wait is not valid.
	Wait *TranslationWait `json:"wait"`
}

// A TranslationWait runs from the end of a stretch's speech to its translation.
type TranslationWait struct {
	// Original ends with the last utterance's final. It is nil, as is Total, if that wait was not observed.
	Original *Millis `json:"original_ms"`
	// Queue ends when the translator takes the stretch up. It includes waiting to see whether the sentence goes on.
	Queue     Millis  `json:"queue_ms"`
	Translate Millis  `json:"translate_ms"`
	Total     *Millis `json:"total_ms"`
	// Gather runs from the first utterance's final to the last's: the stretch's opening waited that much longer.
	Gather Millis `json:"gather_ms"`
}

// Figure returns one of TranslationMetricNames, or nil if it was not observed.
func (t *TimedTranslation) Figure(name string) *Millis {
	switch w := t.Wait; {
	case w == nil:
	case name == TranslationOriginal:
		return w.Original
	case name == TranslationQueue:
		return &w.Queue
	case name == TranslationTranslate:
		return &w.Translate
	case name == TranslationTotal:
		return w.Total
	case name == TranslationGather:
		return &w.Gather
	}
	return nil
}

// A TrackSummary counts what became of a track's stretches.
type TrackSummary struct {
	Track      string `json:"track"`
	Translated int    `json:"translated"`
	Verbatim   int    `json:"verbatim"`
	// Untranslated counts the rest by cause.
	Untranslated map[string]int `json:"untranslated"`
	Total        Distribution   `json:"total_ms"`
}

// Missed returns how many stretches were not translated.
func (s *TrackSummary) Missed() (count int) {
	for _, n := range s.Untranslated {
		count += n
	}
	return count
}

// Lines returns how many stretches there were.
func (s *TrackSummary) Lines() int { return s.Translated + s.Verbatim + s.Missed() }

// rememberedFinals is many more utterances than can pass while a translation is awaited.
const rememberedFinals = 256

// translations folds the translations of a run.
type translations struct {
	finals []finalStamp
	// waiting holds events until their last utterance has been timed.
	waiting []Event
	// latest are those that the last event settled.
	latest []TimedTranslation
	// kept has the current state of each stretch on each track. It stays empty in a brief analysis.
	kept map[stretchKey]TimedTranslation

	tracks  map[string]*trackCount
	columns map[string]column
}

type stretchKey struct {
	track string
	last  int
}

type trackCount struct {
	TrackSummary
	totals column
}

// A finalStamp is what a translation's wait needs of an utterance.
type finalStamp struct {
	number int
	valid  bool
	at     Millis
	wait   *Millis
}

// add takes an event, and the utterances that it allowed to be timed.
func (f *translations) add(a *Analysis, e Event, timed []Utterance) {
	if len(a.header.Tracks) == 0 {
		return
	}
	if f.tracks == nil {
		f.kept, f.tracks, f.columns = map[stretchKey]TimedTranslation{}, map[string]*trackCount{}, map[string]column{}
		for _, track := range a.header.Tracks {
			f.tracks[track] = &trackCount{TrackSummary: TrackSummary{Track: track, Untranslated: map[string]int{}}}
		}
	}
	for i := range timed {
		f.finals = append(f.finals[max(0, len(f.finals)-rememberedFinals):], stampOf(&timed[i]))
	}
	if e.Translation != nil && f.tracks[e.Translation.Track] != nil {
		f.waiting = append(f.waiting, e)
	}
	f.latest = nil
	for ; len(f.waiting) > 0; f.waiting = f.waiting[1:] {
		next := f.waiting[0]
		if slices.ContainsFunc(a.waiting, func(u *turn) bool { return u.final.Utterance == next.Translation.Last }) {
			return
		}
		t := TimedTranslation{*next.Translation, f.wait(next, a.header.RealTime)}
		if !t.Revised {
			f.count(&t)
			f.latest = append(f.latest, t)
		}
		if key := (stretchKey{t.Track, t.Last}); !a.Brief {
			t.Wait = cmp.Or(t.Wait, f.kept[key].Wait) // an edit changes no figure
			f.kept[key] = t
		}
	}
}

func stampOf(u *Utterance) finalStamp {
	s := finalStamp{u.Number, u.Valid, u.FinalAt, u.SpeechEndToFinal}
	// A phrase of running speech has no edge of silence, so its last word's end stands for one.
	if n := len(u.Words); s.wait == nil && n > 0 && u.Words[n-1].Final != nil {
		s.wait = &u.Words[n-1].Final.Total
	}
	return s
}

func (f *translations) final(number int) finalStamp {
	for _, s := range slices.Backward(f.finals) {
		if s.number == number {
			return s
		}
	}
	return finalStamp{}
}

func (f *translations) wait(e Event, realTime bool) *TranslationWait {
	t := e.Translation
	first, last := f.final(t.First), f.final(t.Last)
	if !realTime || !last.valid || t.Took == nil || t.Revised {
		return nil
	}
	w := &TranslationWait{
		Original: last.wait, Queue: (e.T - *t.Took - last.at.micros()).Millis(), Translate: t.Took.Millis(),
		Gather: (last.at.micros() - cmp.Or(first.at, last.at).micros()).Millis(),
	}
	if last.wait != nil {
		w.Total = new((e.T - last.at.micros() + last.wait.micros()).Millis())
	}
	return w
}

func (f *translations) count(t *TimedTranslation) {
	track := f.tracks[t.Track]
	switch {
	case t.Error != "":
		track.Untranslated[t.Error]++
	case t.Verbatim:
		track.Verbatim++
	default:
		track.Translated++
	}
	for _, name := range TranslationMetricNames() {
		f.columns[name] = f.columns[name].with(t.Figure(name))
	}
	track.totals = track.totals.with(t.Figure(TranslationTotal))
}

func (f *translations) summarize(h *Header, s *Summary) {
	if len(h.Tracks) == 0 {
		return
	}
	for _, name := range TranslationMetricNames() {
		s.Metrics[name] = Distribute(f.columns[name].values())
	}
	for _, code := range h.Tracks {
		track := f.tracks[code].TrackSummary
		track.Untranslated, track.Total = maps.Clone(track.Untranslated), Distribute(f.tracks[code].totals.values())
		s.Tracks = append(s.Tracks, track)
	}
}

// all returns the translations as they stand, in the order of the talk.
func (f *translations) all() []TimedTranslation {
	return slices.SortedFunc(maps.Values(f.kept), func(a, b TimedTranslation) int {
		return cmp.Or(cmp.Compare(a.Last, b.Last), cmp.Compare(a.Track, b.Track))
	})
}
