package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"captions/ledger"
)

// A Knob is a setting that tune may change.
type Knob struct {
	Setting string
	// Part is the part of the search's goal that it shortens, such as one of FinalParts.
	Part string
	// Values are tried in order, the boldest first, until one is accurate enough.
	Values []string
}

// A Tuner searches for faster settings, one at a time, and confirms them on fresh runs.
type Tuner struct {
	// Runner's record has a Search with its limit, and as yet no conditions.
	*Runner
	Knobs []Knob
	// Condition completes a list of changes, or says why it cannot be run.
	Condition func(changes []Assignment) (Condition, error)
	Budget    time.Duration

	deadline time.Time
	// sampleTime is what a run of the baseline took.
	sampleTime     time.Duration
	baseline, best *Arm
	winner         []Assignment
}

const (
	// trialRuns are too few to prove anything: they only choose what to confirm.
	trialRuns = 2
	// confirmRuns are set aside for each side. With five, p < 0.05 survives a slow run.
	confirmRuns = 5
	// A trial must gain smallestGain milliseconds, and smallestShare of the wait, to be kept.
	smallestGain  = 10
	smallestShare = 0.03
)

// TuneTime returns the time that tuning needs with that many trials.
func (r *Record) TuneTime(trials int) time.Duration {
	const overhead = time.Second // connecting, and waiting for the last final
	return time.Duration((1+trials)*trialRuns+2*confirmRuns) * (r.sampleLength() + overhead)
}

// Tune runs the search and the confirmation. Analyse gives the outcome.
func (t *Tuner) Tune(ctx context.Context) error {
	if err := t.check(); err != nil {
		return err
	}
	if t.Condition == nil || t.Record.Search == nil {
		return errors.New("a Tuner needs its Condition function, and a Record with a Search")
	}
	release, err := t.Store.begin(t.Record.ID)
	if err != nil {
		return err
	}
	defer release()
	t.deadline = time.Now().Add(t.Budget)
	if err := t.measureBaseline(ctx); err != nil {
		return err
	}
	for knobs := slices.Clone(t.Knobs); len(knobs) > 0 && !t.Record.Search.OutOfTime; knobs = knobs[1:] {
		slices.SortStableFunc(knobs, func(a, b Knob) int { return cmp.Compare(t.size(b.Part), t.size(a.Part)) })
		if t.size(knobs[0].Part) < t.neededGain() {
			break
		}
		if err := t.turn(ctx, knobs[0]); err != nil {
			return err
		}
	}
	if len(t.winner) == 0 {
		return t.Store.Save(t.Record)
	}
	return t.confirm(ctx)
}

// size returns a part's median under the best settings so far.
func (t *Tuner) size(part string) ledger.Millis {
	if p50 := t.best.Metrics[part].P50; p50 != nil {
		return *p50
	}
	if part == "final.silence_wait" {
		return t.size("final.converge") // which holds both when the server does not tell them apart
	}
	return 0
}

func (t *Tuner) neededGain() ledger.Millis {
	return max(smallestGain, smallestShare*t.size(t.Record.Search.goal()))
}

// add puts a condition into the record, warms it up, and returns its index.
func (t *Tuner) add(ctx context.Context, changes []Assignment) (int, error) {
	condition, err := t.Condition(changes)
	condition.Changes = changes
	t.Record.Conditions = append(t.Record.Conditions, condition)
	if err == nil {
		err = t.warmUp(ctx, condition)
	}
	return len(t.Record.Conditions) - 1, err
}

func (t *Tuner) measureBaseline(ctx context.Context) error {
	record := t.Record
	condition, err := t.add(ctx, nil)
	if err != nil {
		return err
	}
	record.Search.Trials = []Trial{{Condition: condition, Kept: true}}
	began := time.Now()
	for run := range trialRuns {
		if err := t.trialSample(ctx, run, condition); err != nil {
			return err
		}
	}
	t.sampleTime = time.Since(began) / trialRuns
	for _, r := range loadArm(t.Store.Archive, record, condition).replays {
		if f := &record.Fixtures[r.fixture]; f.Transcript == nil {
			f.Transcript, record.Search.OwnReference = r.finals(), true
		}
	}
	t.baseline = loadArm(t.Store.Archive, record, condition)
	t.best = t.baseline
	goal := record.Search.goal()
	if goal != FinalLatency && t.best.Metrics[goal].P50 == nil && len(SampleOf(t.best.Loaded...)) > 0 {
		return fmt.Errorf("the baseline has no %s; without word times from the server, `captions align` makes them",
			goal)
	}
	if t.best.Metrics[goal].P50 == nil {
		return errors.New("the baseline gave no final to time; tune needs a fixture with speech, " +
			"and settings that keep up with it")
	}
	return nil
}

// trialSample uses rounds of its own, so that the confirmation meets other lead-ins than the search.
func (t *Tuner) trialSample(ctx context.Context, run, condition int) error {
	return t.sample(ctx, -DefaultRuns-run, condition)
}

// samplesLeft returns how many more runs fit into the budget.
func (t *Tuner) samplesLeft() int { return int(time.Until(t.deadline) / max(t.sampleTime, 1)) }

func (t *Tuner) turn(ctx context.Context, knob Knob) error {
	search := t.Record.Search
	for _, value := range knob.Values {
		if t.samplesLeft() < trialRuns+2*confirmRuns {
			search.OutOfTime = true
			return nil
		}
		trial := Trial{Change: Assignment{Name: knob.Setting, Value: value}}
		changes := append(slices.Clone(t.winner), trial.Change)
		arm, err := t.try(ctx, &trial, changes)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			trial.Reason = fmt.Sprintf("failed: %v", err)
		}
		accurate := trial.Reason == ""
		if accurate {
			trial.Kept = t.size(search.goal())-*arm.Metrics[search.goal()].P50 >= t.neededGain()
			if trial.Kept {
				t.best, t.winner = arm, changes
			} else {
				trial.Reason = "was not clearly faster"
			}
		}
		search.Trials = append(search.Trials, trial)
		if err := t.Store.Save(t.Record); err != nil || accurate {
			return err // a milder value would gain less
		}
	}
	return nil
}

// try runs a trial, and gives it up at the first run whose captions are not good enough.
func (t *Tuner) try(ctx context.Context, trial *Trial, changes []Assignment) (arm *Arm, err error) {
	// A model that has to be downloaded must not use up the confirmation's time.
	ctx, cancel := context.WithDeadline(ctx, t.deadline.Add(-(2*confirmRuns-1)*t.sampleTime))
	defer cancel()
	if trial.Condition, err = t.add(ctx, changes); err != nil {
		return nil, err
	}
	for run := 0; run < trialRuns && trial.Reason == ""; run++ {
		if err := t.trialSample(ctx, run, trial.Condition); err != nil {
			return nil, err
		}
		arm = loadArm(t.Store.Archive, t.Record, trial.Condition)
		trial.Reason = t.Record.Search.fault(t.baseline, arm)
	}
	return arm, nil
}

// confirm gives both sides new conditions, so that no run that chose the winner also vouches for it.
func (t *Tuner) confirm(ctx context.Context) error {
	sweep := Sweep{Setting: "settings", Values: []Value{{Text: "baseline"}, {Text: "tuned"}}}
	for i, changes := range [][]Assignment{nil, t.winner} {
		var err error
		if sweep.Values[i].Condition, err = t.add(ctx, changes); err != nil {
			return err
		}
	}
	t.Record.Sweeps, t.Record.Rounds = []Sweep{sweep}, min(DefaultRuns, max(confirmRuns, t.samplesLeft()/2))
	return t.replay(ctx)
}
