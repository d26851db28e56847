package experiments

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"captions/experiments/stats"
	"captions/ledger"
)

// A Result is what an experiment's ledgers say.
type Result struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started"`
	Command  string    `json:"command"`
	Label    string    `json:"label,omitempty"`
	Seed     uint64    `json:"seed"`
	Fixtures []string  `json:"fixtures"`
	// Done of Planned takes were made.
	Done        int          `json:"done"`
	Planned     int          `json:"planned"`
	Experiments []Experiment `json:"experiments"`
	Tuning      *Tuning      `json:"tuning,omitempty"`
	Capacity    *Capacity    `json:"capacity,omitempty"`
}

// An Experiment is the values of one setting, the baseline first.
type Experiment struct {
	Setting string `json:"setting"`
	// Waits names the two waits from the edges of speech, and Judged the one that makes an arm significant.
	Waits  []string `json:"waits"`
	Judged string   `json:"judged"`
	Arms   []Arm    `json:"arms"`
	// RunsNeeded is the fewest runs per value with which a change can be significant.
	RunsNeeded int    `json:"runs_needed"`
	Notes      []Note `json:"notes"`
}

// An Arm is one value and its runs.
type Arm struct {
	Value string `json:"value"`
	// Effective is the value as read back, and nil if it had no effect.
	Effective *string `json:"effective"`
	// Follows holds the other settings whose value in effect differs between the arms.
	Follows map[string]string `json:"follows,omitempty"`
	Runs    []string          `json:"runs"`
	// Refused counts the streams that the server turned away.
	Refused int `json:"refused"`
	// Significant means that the experiment's Judged metric differs from the baseline's.
	Significant bool    `json:"significant"`
	Metrics     Figures `json:"metrics"`
	Price       Price   `json:"price"`

	// Loaded holds the runs that Runs names, Rounds the same by round, and Samples each round's utterances.
	Loaded  []*ledger.Run `json:"-"`
	Rounds  []Round       `json:"-"`
	Samples []Sample      `json:"-"`

	replays []*replay
	// refusal is the first reason given for one.
	refusal string
	// unreadable has an error for each sample that is left out.
	unreadable []error
}

// Analyse computes an experiment's figures from its ledgers. A sample with a
// missing or damaged ledger is left out, and a note says so.
func Analyse(archive ledger.Archive, r *Record) *Result {
	result := &Result{
		ID: r.ID, Started: r.Started, Command: r.Command, Label: r.Label, Seed: r.Seed, Experiments: []Experiment{},
	}
	result.Done, result.Planned = r.Progress()
	for _, f := range r.Fixtures {
		result.Fixtures = append(result.Fixtures, f.Path)
	}
	arms := map[int]Arm{}
	for _, condition := range r.swept() {
		arms[condition] = *loadArm(archive, r, condition)
	}
	for _, sweep := range r.Sweeps {
		if len(sweep.Values) > 0 {
			result.Experiments = append(result.Experiments, analyseSweep(r, sweep, arms))
		}
	}
	if last := len(result.Experiments) - 1; last >= 0 {
		result.Experiments[last].Notes = append(result.Experiments[last].Notes, failure(archive, r)...)
	}
	if r.Capacity != nil && len(result.Experiments) > 0 {
		result.Capacity = analyseCapacity(r, &result.Experiments[0])
	}
	if r.Search != nil {
		result.Tuning = analyseSearch(archive, r, result.Experiments)
	}
	return result
}

func analyseSweep(r *Record, sweep Sweep, loaded map[int]Arm) Experiment {
	e := Experiment{Setting: sweep.Setting, RunsNeeded: stats.RunsNeeded(len(sweep.Values) - 1)}
	e.Waits, e.Judged = []string{FirstLatency, FinalLatency}, FinalLatency
	if r.Command == TurnsCommand {
		e.Waits, e.Judged = slices.Clone(turnWaits), ledger.TurnFirstAudible
	}
	var groups [][]Round
	for _, value := range sweep.Values {
		groups = append(groups, loaded[value.Condition].Rounds)
	}
	for i, figures := range CompareRounds(groups...) {
		arm := loaded[sweep.Values[i].Condition]
		arm.Value, arm.Metrics = sweep.Values[i].Text, figures
		arm.Significant = figures[e.Judged].Change.Significant()
		arm.Effective = arm.settings()[sweep.Setting].Effective
		e.Arms = append(e.Arms, arm)
	}
	e.findFollowers()
	e.Notes = notesOn(&e, sweep)
	return e
}

// loadArm reads the samples of a condition that have every fixture.
func loadArm(archive ledger.Archive, r *Record, condition int) *Arm {
	byRound := map[int][]Take{}
	for _, take := range r.Takes {
		if take.Condition == condition {
			byRound[take.Round] = append(byRound[take.Round], take)
		}
	}
	arm := &Arm{Runs: []string{}}
	for _, round := range slices.Sorted(maps.Keys(byRound)) {
		if len(byRound[round]) < len(r.Fixtures) {
			continue
		}
		replays, err := loadTakes(archive, r, byRound[round])
		if err != nil {
			arm.unreadable = append(arm.unreadable, err)
			continue
		}
		for _, take := range byRound[round] {
			arm.Refused, arm.refusal = arm.Refused+len(take.Refused), cmp.Or(arm.refusal, cmp.Or(take.Refused...))
		}
		first := len(arm.Loaded)
		for _, replay := range replays {
			setAsideDelayed(replay.Run)
			arm.Runs, arm.Loaded = append(arm.Runs, replay.Header.ID), append(arm.Loaded, replay.Run)
		}
		arm.Rounds = append(arm.Rounds, arm.Loaded[first:])
		arm.replays, arm.Samples = append(arm.replays, replays...), append(arm.Samples, SampleOf(arm.Loaded[first:]...))
	}
	arm.Metrics, arm.Price = CompareRounds(arm.Rounds)[0], priceOf(r, arm.replays)
	return arm
}

// settings returns those of the arm's first run, or nil without one.
func (a *Arm) settings() map[string]ledger.Setting {
	if len(a.Loaded) == 0 {
		return nil
	}
	return a.Loaded[0].Header.Settings
}

func (e *Experiment) findFollowers() {
	values := map[string][]string{}
	for _, arm := range e.Arms {
		for name, setting := range arm.settings() {
			if name != e.Setting && setting.Effective != nil && !slices.Contains(values[name], *setting.Effective) {
				values[name] = append(values[name], *setting.Effective)
			}
		}
	}
	for i := range e.Arms {
		arm := &e.Arms[i]
		arm.Follows = map[string]string{}
		for name, setting := range arm.settings() {
			if len(values[name]) > 1 && setting.Effective != nil {
				arm.Follows[name] = *setting.Effective
			}
		}
	}
}
