package page

import (
	"strings"
	"testing"

	"captions/experiments"
)

func TestCommandRepeatsASearch(t *testing.T) {
	fixtures := []experiments.Fixture{{Path: "a.wav"}}
	for want, record := range map[string]experiments.Record{
		"captions replay --fixture a.wav --most-streams --runs 1 --budget wer<9% --stagger 0s --seed 0": {
			Command: "replay", Fixtures: fixtures, Rounds: 1, Conditions: []experiments.Condition{{Streams: 2}},
			Capacity: &experiments.CapacitySearch{Budgets: []string{"wer<9%"}},
			Sweeps:   []experiments.Sweep{{Setting: "streams", Values: []experiments.Value{{Text: "2"}}}},
		},
		"captions tune --fixture a.wav --goal word_to_shown --seed 0": {
			Command: "tune", Fixtures: fixtures, Search: &experiments.Search{Goal: "word_to_shown"},
		},
	} {
		if got := strings.Join(experimentCommand(&record).words, " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
