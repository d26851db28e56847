package experiments

import (
	"slices"
	"sort"
	"strings"
	"time"

	"captions/experiments/stats"
	"captions/internal/score"
	"captions/internal/subtitle"
	"captions/ledger"
)

// Price is what an arm's latency costs. A figure is nil without the reference that it needs.
type Price struct {
	// ErrorRate and DeletionRate are per ErrorUnit of the transcript: word or character.
	ErrorRate    *float64 `json:"error_rate"`
	DeletionRate *float64 `json:"deletion_rate"`
	ErrorUnit    string   `json:"error_unit,omitempty"`
	// Flicker is the share of shown words that were changed later.
	Flicker *float64 `json:"flicker"`
	// Split and Joined count utterances, as a mean per run.
	Split  *float64 `json:"split_per_run"`
	Joined *float64 `json:"joined_per_run"`
	// CPU is the median of the runs'.
	CPU *float64 `json:"cpu_per_audio_second"`
	// Emission is the time from the end of a word until it is shown for good.
	Emission ledger.Distribution `json:"word_emission_ms"`
}

// A replay is a run, with what its ledger says about the text on screen.
type replay struct {
	*ledger.Run
	fixture int
	shown   []score.Shown
	// anchors tie positions in the audio to the run's clock.
	anchors []anchor
}

type anchor struct{ pos, at time.Duration }

func loadTakes(archive ledger.Archive, record *Record, takes []Take) ([]*replay, error) {
	var replays []*replay
	for _, take := range takes {
		for _, id := range take.Runs {
			r := &replay{fixture: take.Fixture}
			if err := r.load(archive.Path(id), record); err != nil {
				return nil, err
			}
			replays = append(replays, r)
		}
	}
	return replays, nil
}

func (r *replay) load(path string, record *Record) error {
	// unsaid is the reference, until the ledger proves to have its own. Those of the first release have none.
	var unsaid []ledger.Word
	var analysis ledger.Analysis
	var stabilizer ledger.Stabilizer
	err := ledger.ReadFile(path, func(e ledger.Event) bool {
		if e.Type == ledger.TypeReference {
			unsaid = nil
		} else if e.Text != nil && unsaid != nil {
			analysis.Add(ledger.Event{Type: ledger.TypeReference, Reference: &ledger.Reference{Words: unsaid}})
			unsaid = nil
		}
		analysis.Add(e)
		switch {
		case e.Header != nil:
			unsaid = record.Reference(record.Fixtures[r.fixture], e.Header.Input.LeadIn.Duration())
			stabilizer.Stability = subtitle.LayoutOf(e.Header).Stability
		case e.Text != nil:
			final := e.Type == ledger.TypeFinal
			text := stabilizer.Add(e.Text.Utterance, e.Text.Text, final)
			r.shown = append(r.shown, score.Shown{At: e.T.Duration(), Utterance: e.Text.Utterance, Text: text,
				Final: final})
		case e.Stamps != nil && len(e.Stamps.Chunks.Pos) > 0 && len(e.Stamps.Chunks.Start) > 0:
			r.anchors = append(r.anchors,
				anchor{e.Stamps.Chunks.Pos[0].Duration(), e.Stamps.Chunks.Start[0].Duration()})
		}
		return true
	})
	if err == nil {
		r.Run = analysis.Finish()
	}
	return err
}

func (r *replay) finals() []string {
	finals := []string{}
	for _, u := range r.Utterances {
		finals = append(finals, u.Text)
	}
	return finals
}

// spoken returns the fixture's words on the run's clock.
func (r *replay) spoken(record *Record) []score.Word {
	clock := func(pos time.Duration) time.Duration {
		a := r.anchors[max(0, sort.Search(len(r.anchors), func(i int) bool { return r.anchors[i].pos > pos })-1)]
		return a.at + pos - a.pos
	}
	var words []score.Word
	for _, w := range record.Reference(record.Fixtures[r.fixture], r.Header.Input.LeadIn.Duration()) {
		words = append(words, score.Word{Start: clock(w.Start.Duration()), End: clock(w.End.Duration()), Text: w.Text})
	}
	return words
}

func priceOf(record *Record, replays []*replay) Price {
	var (
		errs                                         score.Errors
		changed, shown, split, joined, scored, lined int
		cpu                                          []float64
		emission                                     []ledger.Millis
	)
	for _, r := range replays {
		f := record.Fixtures[r.fixture]
		c, s := score.Flicker(r.shown)
		changed, shown = changed+c, shown+s
		if r.Summary.CPU != nil {
			cpu = append(cpu, *r.Summary.CPU)
		}
		if f.Transcript != nil {
			said, heard := slices.Repeat(f.Transcript, record.copies(f)), r.finals()
			errs = errs.Add(score.Compare(strings.Join(said, " "), strings.Join(heard, " ")))
			scored++
			if !f.NoLines {
				s, j := score.SplitsAndJoins(said, heard)
				split, joined, lined = split+s, joined+j, lined+1
			}
		}
		if len(r.anchors) > 0 {
			for _, d := range score.Emission(r.spoken(record), r.shown) {
				emission = append(emission, ledger.ToMicros(d).Millis())
			}
		}
	}
	price := Price{Flicker: ratio(changed, shown), Split: ratio(split, lined), Joined: ratio(joined, lined)}
	price.Emission = ledger.Distribute(emission)
	if scored > 0 {
		price.ErrorRate, price.ErrorUnit = new(errs.Rate()), errs.Unit
		price.DeletionRate = ratio(errs.Deletions, max(errs.Reference, 1))
	}
	if len(cpu) > 0 {
		price.CPU = new(stats.Median(cpu))
	}
	return price
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
