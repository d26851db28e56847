package ledger

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A table holds what a Summary needs of the utterances: counts, and a column for each metric.
type table struct {
	utterances, valid, flushed       int
	silenceEstimated, silenceUnknown int
	delayedByOutage                  int
	invalid                          map[string]int
	bases                            map[Basis]int
	columns                          []column
	words                            wordCounts
	delays                           wordDelays
}

// A column holds microseconds as varints, which is exact and about 60 bytes for all the figures of a word.
type column []byte

// with returns the column with a further value, if there is one.
func (c column) with(value *Millis) column {
	if value == nil {
		return c
	}
	return binary.AppendVarint(c, int64(value.micros()))
}

func (c column) values() []Millis {
	var values []Millis
	for len(c) > 0 {
		value, size := binary.Varint(c)
		values, c = append(values, Micros(value).Millis()), c[size:]
	}
	return values
}

func (t *table) add(u *Utterance) {
	if t.columns == nil {
		*t = t.clone()
	}
	t.utterances++
	t.words.add(u)
	if !u.Valid {
		t.invalid[u.Reason]++
		return
	}
	t.valid++
	if u.marked(MarkOutage) {
		t.delayedByOutage++
	} else {
		t.delays.add(u)
	}
	t.bases[u.Basis]++
	switch {
	case u.marked(MarkFlushed):
		t.flushed++
	case u.Final == nil:
	case u.Final.SilenceWait == nil:
		t.silenceUnknown++
	case u.Final.SilenceEstimated:
		t.silenceEstimated++
	}
	for i, m := range Metrics {
		for _, value := range m.appendValues(nil, u) {
			t.columns[i] = t.columns[i].with(&value)
		}
	}
}

// clone returns a table that can grow without touching t.
func (t *table) clone() table {
	c := *t
	c.invalid, c.bases, c.columns = map[string]int{}, map[Basis]int{}, make([]column, len(Metrics))
	maps.Copy(c.invalid, t.invalid)
	maps.Copy(c.bases, t.bases)
	for i, column := range t.columns {
		c.columns[i] = slices.Clip(column)
	}
	return c
}

// summarize fills in s from the table and some further utterances.
func (t *table) summarize(h *Header, s *Summary, further []Utterance) {
	all := t.clone()
	for i := range further {
		all.add(&further[i])
	}
	s.Utterances, s.Valid, s.Invalid, s.Bases = all.utterances, all.valid, all.invalid, all.bases
	s.SilenceEstimated, s.SilenceUnknown, s.Flushed = all.silenceEstimated, all.silenceUnknown, all.flushed
	s.Metrics = map[string]Distribution{}
	for i, m := range Metrics {
		s.Metrics[m.Name] = Distribute(all.columns[i].values())
	}
	// After a failure, or with medians that an outage has moved, a verdict would blame the wrong part.
	if s.Error == "" && 4*all.delayedByOutage <= all.valid {
		s.Verdict = judge(h, s, &all.delays)
	}
}
