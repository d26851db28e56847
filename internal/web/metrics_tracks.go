package web

import (
	"captions/internal/promtext"
	"captions/ledger"
)

var (
	translationParts    = [...]string{"original", "queue", "translate"}
	translationOutcomes = [...]string{"translated", "verbatim", "untranslated"}
)

// trackMetrics adds up the translations of each track.
type trackMetrics []trackCount

type trackCount struct {
	code  string
	lines [len(translationOutcomes)]int
	part  [len(translationParts)]promtext.Histogram
	wait  promtext.Histogram
}

func (m *trackMetrics) add(u *ledger.Update) {
	if h := u.Event.Header; h != nil {
		for _, code := range h.Tracks {
			*m = append(*m, trackCount{code: code})
		}
	}
	for _, t := range u.Translated {
		for i := range *m {
			if (*m)[i].code == t.Track {
				(*m)[i].add(&t)
			}
		}
	}
}

func (c *trackCount) add(t *ledger.TimedTranslation) {
	switch {
	case t.Error != "":
		c.lines[2]++
	case t.Verbatim:
		c.lines[1]++
	default:
		c.lines[0]++
	}
	for i, part := range translationParts {
		if took := t.Figure("translation." + part); took != nil {
			c.part[i].Observe(took.Duration())
		}
	}
	if took := t.Figure(ledger.TranslationTotal); took != nil {
		c.wait.Observe(took.Duration())
	}
}

func (m trackMetrics) write(p *promtext.Page) {
	if len(m) == 0 {
		return
	}
	f := p.Counter("captions_translations_total", "Lines of a track, by what became of them.")
	for i := range m {
		for j, outcome := range translationOutcomes {
			f.Value(float64(m[i].lines[j]), "outcome", outcome, "track", m[i].code)
		}
	}
	f = p.Histogram("captions_translation_part_seconds", "Each part of the wait for a translation.")
	for i := range m {
		for j, part := range translationParts {
			f.Buckets(&m[i].part[j], "part", part, "track", m[i].code)
		}
	}
	f = p.Histogram("captions_translation_wait_seconds", "The wait from the end of a sentence to its translation.")
	for i := range m {
		f.Buckets(&m[i].wait, "track", m[i].code)
	}
}
