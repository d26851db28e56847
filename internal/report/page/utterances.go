package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"captions/internal/report"
	"captions/ledger"
)

const (
	// groupSize is how many utterances fold together in a long run.
	groupSize = 50
	// maxWaterfalls keeps a page to a few megabytes, whatever the run's length.
	maxWaterfalls            = 2500
	maxWaterfallsBesideWords = 500
	slowestShown             = 5
	laneHeight               = 16
)

// lanes are the rows of each wait's waterfall, in the order that they pass.
var lanes = map[string][]string{
	"first": {"capture", "hold", "queue", "send_to_first_resp", "rest"},
	"final": {"capture", "silence_wait", "queue", "send_to_first_resp", "converge"},
}

// A group is utterances that fold away together. One without a title is always shown.
type group struct {
	Title string
	Open  bool
	Rows  []utteranceRow
}

type utteranceRow struct {
	*ledger.Utterance
	Time       string
	Waterfalls []waterfall
}

type waterfall struct {
	// Early is how long before the edge of speech the parts start, with their chunk.
	Wait, Figure, Early string
	Lanes               []lane
}

type lane struct {
	box
	Y int
}

func withWaits(utterances []ledger.Utterance) []ledger.Utterance {
	return slices.DeleteFunc(slices.Clone(utterances), func(u ledger.Utterance) bool {
		return u.First == nil && u.Final == nil
	})
}

// utteranceGroups draws at most limit utterances, the slowest if there are
// more, and says what it did.
func utteranceGroups(all []ledger.Utterance, limit int, millis printer) ([]group, string) {
	byWait := func(a, b *ledger.Utterance) int { return cmp.Compare(longestWait(a), longestWait(b)) }
	slowestFirst := make([]*ledger.Utterance, len(all))
	for i := range all {
		slowestFirst[i] = &all[i]
	}
	slices.SortStableFunc(slowestFirst, func(a, b *ledger.Utterance) int { return byWait(b, a) })
	note := "The parts of each wait in the order that they passed, in ms, to one scale within a box. " +
		"They start with the chunk of audio, so they sum to the wait and the lead-up. Hold and rest make up first_text."
	if len(all) > limit {
		note = fmt.Sprintf(
			"These are the slowest %d of %d; “captions runs export” has them all. %s",
			limit,
			len(all),
			note,
		)
		slowestFirst = slowestFirst[:limit]
	}
	inOrder := slices.SortedFunc(slices.Values(slowestFirst), func(a, b *ledger.Utterance) int {
		return cmp.Compare(a.FinalAt, b.FinalAt)
	})
	switch {
	case len(inOrder) == 0:
		return nil, ""
	case len(inOrder) <= groupSize:
		return []group{newGroup("", inOrder, millis)}, note
	}
	groups := []group{newGroup("The slowest", slowestFirst[:slowestShown], millis)}
	groups[0].Open = true
	for some := range slices.Chunk(inOrder, groupSize) {
		title := fmt.Sprintf("%s to %s", clock(some[0].Audio.Start), clock(some[len(some)-1].Audio.End))
		if wait := longestWait(slices.MaxFunc(some, byWait)); wait > 0 {
			title += " · longest wait " + millis(&wait) + " ms"
		}
		groups = append(groups, newGroup(title, some, millis))
	}
	return groups, note
}

func longestWait(u *ledger.Utterance) (longest ledger.Millis) {
	for _, wait := range []*ledger.Millis{u.SpeechToFirstText, u.SpeechEndToFinal} {
		if wait != nil {
			longest = max(longest, *wait)
		}
	}
	return longest
}

func newGroup(title string, utterances []*ledger.Utterance, millis printer) group {
	scale := axis{to: 1}
	for _, u := range utterances {
		if u.First != nil {
			scale.to = max(scale.to, u.First.Total)
		}
		if u.Final != nil {
			scale.to = max(scale.to, u.Final.Total)
		}
	}
	g := group{Title: title}
	for _, u := range utterances {
		row := utteranceRow{Utterance: u, Time: clock(u.Audio.Start)}
		if u.First != nil || u.Final != nil {
			row.Waterfalls = []waterfall{
				newWaterfall("first", u.SpeechToFirstText, report.FirstSteps(u), scale, millis),
				newWaterfall("final", u.SpeechEndToFinal, report.FinalSteps(u), scale, millis),
			}
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

func newWaterfall(
	wait string, felt *ledger.Millis, steps []report.Step, scale axis, millis printer,
) waterfall {
	w := waterfall{Wait: wait, Figure: millis(felt)}
	var total ledger.Millis
	for _, step := range steps {
		// The least width keeps a part of microseconds from looking unobserved.
		b := box{step.Part, millis(&step.Length), scale.place(total), max(scale.place(step.Length), 0.5)}
		w.Lanes = append(w.Lanes, lane{b, laneHeight * slices.Index(lanes[wait], step.Part)})
		total += step.Length
	}
	if felt != nil && total-*felt >= 0.05 {
		w.Early = millis(new(total - *felt))
	}
	return w
}

// Tags says what qualifies an utterance's figures.
func (r utteranceRow) Tags() string {
	tags := slices.Clone(r.Marks)
	if r.Text == "" {
		tags = append(tags, "removed")
	} else if r.Written != nil {
		tags = append(tags, "edited")
	}
	if !r.Valid {
		tags = append(tags, "left out: "+r.Reason)
	}
	switch {
	case r.Final == nil:
	case r.Final.SilenceEstimated:
		tags = append(tags, "silence_wait estimated")
	case r.Final.SilenceWait == nil:
		tags = append(tags, "converge includes silence_wait")
	}
	return strings.Join(tags, " · ")
}
