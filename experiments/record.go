// Package experiments replays audio under different settings and says which
// change helped, by how much, how surely, and at what cost.
//
// A Record holds only a plan and the IDs of its runs. Every figure comes from
// the runs' ledgers, through Analyse. The run is the sample: utterances of one
// run share a machine's mood, and are not independent.
package experiments

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"captions/ledger"
)

// Version is the format of the records that this build writes.
const Version = 1

// Limits of the runs per value.
const (
	DefaultRuns = 6
	MaxRuns     = 100
)

// TurnsCommand is the Command of an experiment on voice turns.
const TurnsCommand = "turns replay"

// A Record is an experiment as it is archived. It never holds a key.
type Record struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Command is replay, tune or TurnsCommand.
	Command string `json:"command"`
	Label   string `json:"label,omitempty"`

	Seed uint64 `json:"seed"`
	// Rounds is the number of runs per value.
	Rounds     int           `json:"rounds"`
	LeadInSpan time.Duration `json:"lead_in_span_ns"`
	// Stagger is the time over which the streams of a take start.
	Stagger  time.Duration `json:"stagger_ns,omitempty"`
	Playback Playback      `json:"playback"`
	Fixtures []Fixture     `json:"fixtures"`

	// Settings are those that every condition starts from.
	Settings []Assignment `json:"settings"`
	// AutoPreset is what --preset auto stands for in every run. Older records have none, and ran balanced.
	AutoPreset string          `json:"auto_preset,omitempty"`
	Conditions []Condition     `json:"conditions"`
	Sweeps     []Sweep         `json:"sweeps"`
	Search     *Search         `json:"search,omitempty"`
	Capacity   *CapacitySearch `json:"capacity,omitempty"`

	Takes []Take `json:"takes"`
	// Abandoned lists runs that failed or were interrupted, and do not count.
	Abandoned []string `json:"abandoned,omitempty"`
}

// Playback says how every fixture is played.
type Playback struct {
	From      time.Duration `json:"from_ns,omitempty"`
	To        time.Duration `json:"to_ns,omitempty"`
	Loop      time.Duration `json:"loop_ns,omitempty"`
	ViaDevice *string       `json:"via_device,omitempty"`
	// Overlap makes the fixture talk on over spoken replies, and Turns ends a run after that many.
	Overlap bool `json:"overlap,omitempty"`
	Turns   int  `json:"turns,omitempty"`
}

// A Fixture is audio to replay, and what is said in it.
type Fixture struct {
	Path     string `json:"path"`
	Embedded bool   `json:"embedded,omitempty"`
	Hash     string `json:"hash"`
	// Length is that of the part that is played, once.
	Length time.Duration `json:"length_ns"`
	// Transcript is nil when there is none, and empty when nothing is said.
	Transcript []string `json:"transcript"`
	Words      []Word   `json:"words,omitempty"`
	// NoLines means that Transcript comes from a word table, which does not say where utterances end.
	NoLines bool `json:"no_lines,omitempty"`
}

// A Word is a spoken word and its place in a fixture.
type Word struct {
	Start, End time.Duration
	Text       string
}

// An Assignment gives a setting a value.
type Assignment struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Hidden means that Value lacks a part that may not be stored.
	Hidden bool `json:"hidden,omitempty"`
	// Rank counts the earlier values that look the same and sort before this one.
	// It shows when such values are given again in another order.
	Rank int `json:"rank,omitempty"`
}

// A Condition is one set of settings to run under.
type Condition struct {
	// Changes apply on top of the record's Settings.
	Changes []Assignment `json:"changes"`
	// Streams is how many copies run at once.
	Streams int `json:"streams"`
	// Server is equal among conditions that one warm-up serves.
	Server string `json:"server"`
}

// A Sweep compares values of one setting with the first. Sweeps share a baseline by naming the same condition.
type Sweep struct {
	// Setting is empty when only the baseline is measured.
	Setting string  `json:"setting"`
	Values  []Value `json:"values"`
	// Pinned is an adaptive setting that was held still for this sweep.
	Pinned *Assignment `json:"pinned,omitempty"`
}

// A Value is one row of a sweep.
type Value struct {
	Text      string `json:"text"`
	Condition int    `json:"condition"`
}

// A Take is one fixture played under one condition, with a run for each stream.
// A condition's takes of one round are one sample.
type Take struct {
	Round     int      `json:"round"`
	Condition int      `json:"condition"`
	Fixture   int      `json:"fixture"`
	Runs      []string `json:"runs"`
	// Refused has the reason for each stream that the server turned away, and that so has no run.
	Refused []string `json:"refused,omitempty"`
}

// RunIDs lists every run that the experiment made, counted or not.
func (r *Record) RunIDs() []string {
	ids := slices.Clone(r.Abandoned)
	for _, take := range r.Takes {
		ids = append(ids, take.Runs...)
	}
	return ids
}

// Progress counts the takes that the sweeps have and need.
func (r *Record) Progress() (done, planned int) {
	swept := r.swept()
	for _, take := range r.Takes {
		if slices.Contains(swept, take.Condition) {
			done++
		}
	}
	return done, r.Rounds * len(swept) * len(r.Fixtures)
}

// Remaining returns how much audio is still to be played.
func (r *Record) Remaining() time.Duration {
	done, planned := r.Progress()
	return r.sampleLength() * time.Duration(planned-done) / time.Duration(max(len(r.Fixtures), 1))
}

// sampleLength is how long it takes to play every fixture under one condition.
func (r *Record) sampleLength() (total time.Duration) {
	for _, f := range r.Fixtures {
		total += r.LeadInSpan/2 + f.Length*time.Duration(r.copies(f))
	}
	return total
}

// copies returns how many times one run plays f.
func (r *Record) copies(f Fixture) int {
	return max(1, int((r.Playback.Loop+f.Length-1)/max(f.Length, 1)))
}

// Reference returns the words of f on the audio clock of a run with that lead-in, once for each time it is played.
func (r *Record) Reference(f Fixture, leadIn time.Duration) (words []ledger.Word) {
	if r.Playback.ViaDevice != nil {
		return nil // nobody knows when a word reached the microphone
	}
	for n := range r.copies(f) {
		offset := leadIn + time.Duration(n)*f.Length
		for _, w := range f.Words {
			start, end := ledger.ToMicros(offset+w.Start), ledger.ToMicros(offset+w.End)
			words = append(words, ledger.Word{Text: w.Text, Start: start, End: end})
		}
	}
	return words
}

// Only returns a record of one of r's runs alone, with its transcript, or nil if that run does not count in r.
func (r *Record) Only(id string) *Record {
	i := slices.IndexFunc(r.Takes, func(t Take) bool { return slices.Contains(t.Runs, id) })
	if i < 0 {
		return nil
	}
	return &Record{
		Command: r.Command, Rounds: 1, Playback: r.Playback, Fixtures: []Fixture{r.Fixtures[r.Takes[i].Fixture]},
		Sweeps: []Sweep{{Values: []Value{{Text: id}}}}, Takes: []Take{{Runs: []string{id}}},
	}
}

// swept lists the conditions that the sweeps compare.
func (r *Record) swept() []int {
	var conditions []int
	for _, sweep := range r.Sweeps {
		for _, value := range sweep.Values {
			conditions = append(conditions, value.Condition)
		}
	}
	slices.Sort(conditions)
	return slices.Compact(conditions)
}

// check makes sure that a record from a file can be indexed.
func (r *Record) check() error {
	if r.Version > Version {
		return fmt.Errorf("its format is version %d, and this build reads up to %d; upgrade captions", r.Version,
			Version)
	}
	ok := r.Version >= 1 && isID(r.ID) && len(r.Fixtures) > 0 && r.Rounds >= 0 && r.Rounds <= MaxRuns
	ok = ok && (r.Capacity == nil || r.Capacity.valid(r))
	conditions := r.swept()
	for _, f := range r.Fixtures {
		ok = ok && f.Length > 0
	}
	for _, sweep := range r.Sweeps {
		ok = ok && len(sweep.Values) > 0
	}
	for _, take := range r.Takes {
		ok = ok && take.Fixture >= 0 && take.Fixture < len(r.Fixtures)
		conditions = append(conditions, take.Condition)
	}
	for _, id := range r.RunIDs() {
		ok = ok && isID(id)
	}
	if r.Search != nil {
		for _, trial := range r.Search.Trials {
			conditions = append(conditions, trial.Condition)
		}
	}
	unknown := func(condition int) bool { return condition < 0 || condition >= len(r.Conditions) }
	if !ok || slices.ContainsFunc(conditions, unknown) {
		return errors.New("it is damaged, or is no experiment")
	}
	return nil
}
