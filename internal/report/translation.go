package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"captions/experiments"
	"captions/ledger"
	"captions/settings"
)

// translationParts sum to the wait for a translation.
var translationParts = []string{ledger.TranslationOriginal, ledger.TranslationQueue, ledger.TranslationTranslate}

func translationPart(metric string) string { return strings.TrimPrefix(metric, "translation.") }

// translation adds the wait for a translation, if any was timed.
func (r *summaryRows) translation() {
	s := r.summary
	if s.Metrics[ledger.TranslationTranslate].N == 0 {
		return
	}
	r.add("translated", "", ledger.TranslationTotal, s.Metrics[ledger.TranslationTotal])
	for _, track := range s.Tracks {
		if len(s.Tracks) > 1 {
			r.add("", "", "  "+track.Track, track.Total)
		}
	}
	for _, metric := range translationParts {
		segment := string(ledger.TranslationSegment)
		if metric == ledger.TranslationOriginal {
			segment = ""
		}
		r.add("", segment, translationPart(metric), s.Metrics[metric])
	}
	r.add("", "", "gather (before these)", s.Metrics[ledger.TranslationGather])
}

// Translation adds a run's waits for its translations, if any was timed.
func (d *Document) Translation(s *ledger.Summary) {
	rows := summaryRows{summary: s}
	rows.translation()
	if rows.cells != nil {
		d.Heading("From the end of a sentence to its translation.")
		d.Table(summaryHeader, rows.cells, 3)
	}
}

// trackRemarks says what became of each track's lines.
func trackRemarks(run *ledger.Run) (remarks []string) {
	by := run.Header.Effective("translate-server")
	if model := run.Header.Effective("translate-model"); by == settings.Builtin {
		by = model
	} else if model != "" {
		by += " (" + model + ")"
	}
	for _, t := range run.Summary.Tracks {
		text := fmt.Sprintf("Track %s: %s translated by %s", t.Track, Count(t.Translated, "line"), by)
		if t.Verbatim > 0 {
			text += fmt.Sprintf(", and %d already in that language", t.Verbatim)
		}
		remarks = append(remarks, text+".")
	}
	return remarks
}

// Untranslated returns a sentence for each track that lacks lines, with the commonest cause.
func Untranslated(s *ledger.Summary) (faults []string) {
	for _, t := range s.Tracks {
		causes := slices.SortedFunc(maps.Keys(t.Untranslated), func(a, b string) int {
			return cmp.Or(t.Untranslated[b]-t.Untranslated[a], strings.Compare(a, b))
		})
		if len(causes) == 0 {
			continue
		}
		cause := causes[0]
		if len(causes) > 1 {
			cause = fmt.Sprintf("in %d of them, %s", t.Untranslated[cause], cause)
		}
		faults = append(faults, fmt.Sprintf("Track %s has no translation for %d of %s: %s.",
			t.Track, t.Missed(), Count(t.Lines(), "line"), cause))
	}
	return faults
}

// translations adds each value's wait for a translation, its parts, and their changes.
func (d *Document) translations(e *experiments.Experiment) {
	if !observed(e, ledger.TranslationTranslate) {
		return
	}
	metrics := slices.Concat([]string{ledger.TranslationTotal}, translationParts, []string{ledger.TranslationGather})
	header := []string{valueHeader(e)}
	for _, metric := range metrics {
		header = append(header, translationPart(metric))
	}
	var rows [][]string
	for _, arm := range e.Arms {
		row := []string{arm.Value}
		for _, metric := range metrics {
			row = append(row, MedianWithChange(arm.Metrics[metric]))
		}
		rows = append(rows, row)
	}
	d.Heading("From the end of a sentence to its translation in ms, and the change.")
	d.Table(header, rows, 1)
}
