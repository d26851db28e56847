package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// ErrRefused marks the error of a run that a busy server turned away. While other streams of the take are
// served, that is a result and no failure.
var ErrRefused = errors.New("refused")

// A CapacitySearch looks for the most streams that keep some budgets. Each count tried is a value of the one sweep.
type CapacitySearch struct {
	// Budgets are as ParseBudgets reads them.
	Budgets []string `json:"budgets"`
	// Limit is the most streams to try.
	Limit int `json:"limit"`
}

// Capacity is what a CapacitySearch has found so far.
type Capacity struct {
	Budgets []string `json:"budgets"`
	// Streams is the most that kept the budgets, and 0 if none did.
	Streams int `json:"streams"`
	// BrokenAt is the fewest that did not, or 0, and Faults says why.
	BrokenAt int      `json:"broken_at"`
	Faults   []string `json:"faults"`
	// Finished means that no count is left to try.
	Finished bool `json:"finished"`
}

// DefaultStagger spreads the starts of streams over about one sentence, and leaves most of a short fixture to all.
func DefaultStagger(fixtures []Fixture) time.Duration {
	stagger := 5 * time.Second
	for _, f := range fixtures {
		stagger = min(stagger, f.Length/4)
	}
	return stagger
}

// SearchCapacity doubles the streams until a budget breaks, and then halves the gap. It can continue a search.
// The record needs its Capacity, and one sweep of streams with the count to start from.
func (r *Runner) SearchCapacity(ctx context.Context) error {
	if err := r.check(); err != nil {
		return err
	}
	record := r.Record
	if record.Capacity == nil {
		return errors.New("a search for capacity needs a Record with its Capacity")
	}
	release, err := r.Store.begin(record.ID)
	if err != nil {
		return err
	}
	defer release()
	for {
		if err := r.replay(ctx); err != nil {
			return err
		}
		found := Analyse(r.Store.Archive, record).Capacity
		if found.Finished {
			return nil
		}
		next := (found.Streams + found.BrokenAt) / 2
		if found.BrokenAt == 0 {
			next = min(2*found.Streams, record.Capacity.Limit)
		}
		record.addStreams(next)
	}
}

// addStreams puts a count into the sweep, which is kept in order.
func (r *Record) addStreams(count int) {
	text, sweep := strconv.Itoa(count), &r.Sweeps[0]
	changes := []Assignment{{Name: sweep.Setting, Value: text}}
	sweep.Values = append(sweep.Values, Value{Text: text, Condition: len(r.Conditions)})
	r.Conditions = append(r.Conditions, Condition{Changes: changes, Streams: count, Server: r.Conditions[0].Server})
	slices.SortFunc(sweep.Values, func(a, b Value) int {
		return cmp.Compare(r.Conditions[a.Condition].Streams, r.Conditions[b.Condition].Streams)
	})
}

// analyseCapacity reads the counts upwards, and stops at the first that breaks a budget.
func analyseCapacity(r *Record, e *Experiment) *Capacity {
	found := &Capacity{Budgets: r.Capacity.Budgets, Faults: []string{}}
	budgets, _ := ParseBudgets(found.Budgets) // Record.check has
	for i, value := range r.Sweeps[0].Values {
		arm, count := &e.Arms[i], r.Conditions[value.Condition].Streams
		if len(arm.Samples)+len(arm.unreadable) == 0 {
			continue // it was interrupted
		}
		for _, b := range budgets {
			for _, fault := range b.faults(arm) {
				found.Faults = append(found.Faults, fmt.Sprintf("%v: %s", b, fault))
			}
		}
		if len(found.Faults) > 0 {
			found.BrokenAt = count
			break
		}
		found.Streams = count
	}
	found.Finished = found.BrokenAt == found.Streams+1 || found.Streams >= r.Capacity.Limit
	return found
}

// valid reports whether the search of a record from a file can be analysed.
func (c *CapacitySearch) valid(r *Record) bool {
	_, err := ParseBudgets(c.Budgets)
	return err == nil && len(c.Budgets) > 0 && c.Limit > 0 && len(r.Sweeps) == 1 &&
		!slices.ContainsFunc(r.Conditions, func(c Condition) bool { return c.Streams < 1 })
}

func (a *Arm) refusals() string {
	return fmt.Sprintf("%d of %d streams were refused", a.Refused, a.Refused+len(a.Runs))
}

// refusedStreams names each value at which the server turned streams away.
func refusedStreams(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		if arm.Refused == 0 {
			continue
		}
		place := ""
		if e.Setting != "" {
			place = " at " + arm.Value
		}
		found = append(found, fmt.Sprintf("%s%s, and the figures are those of the rest. The first: %s.",
			arm.refusals(), place, arm.refusal))
	}
	return found
}
