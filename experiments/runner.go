package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"captions/experiments/rounds"
	"captions/ledger"
)

// A Job is one run to make.
type Job struct {
	// Changes apply on top of the record's settings.
	Changes []Assignment
	Fixture Fixture
	LeadIn  time.Duration
	// Reference is what the ledger is to time words against; see Record.Reference.
	Reference []ledger.Word
	// Seed drives the emulated link.
	Seed uint64
	// WarmUp asks for a brief run that is not archived.
	WarmUp bool
}

// A Runner makes the runs that a record lacks, and saves it after each.
type Runner struct {
	Store  Store
	Record *Record
	// Run makes one run in real time and archives it. It returns the run's ID if it
	// began, even with an error. It is called concurrently, once for each stream.
	Run func(context.Context, Job) (id string, err error)
	// OnTake is called before each take, and OnRound after each round but the last. Either may be nil.
	OnTake  func(Take)
	OnRound func()

	warm []string
}

// Replay runs what is left of the sweeps. When ctx ends it returns ctx's error,
// and the record holds every take that was finished.
func (r *Runner) Replay(ctx context.Context) error {
	if err := r.check(); err != nil {
		return err
	}
	release, err := r.Store.begin(r.Record.ID)
	if err != nil {
		return err
	}
	defer release()
	return r.replay(ctx)
}

func (r *Runner) replay(ctx context.Context) error {
	record := r.Record
	if err := r.Store.Save(record); err != nil {
		return err
	}
	if done, planned := record.Progress(); done >= planned {
		return nil
	}
	// All come first, so that a server that cannot start wastes no runs.
	swept := record.swept()
	for _, condition := range swept {
		if err := r.warmUp(ctx, record.Conditions[condition]); err != nil {
			return err
		}
	}
	for number := range record.Rounds {
		before := len(record.Takes)
		for _, i := range rounds.Plan(record.Seed, number, len(swept), record.LeadInSpan).Order {
			if err := r.sample(ctx, number, swept[i]); err != nil {
				return err
			}
		}
		if r.OnRound != nil && len(record.Takes) > before && number < record.Rounds-1 {
			r.OnRound()
		}
	}
	return nil
}

func (r *Runner) check() error {
	if r == nil || r.Run == nil || r.Record == nil || r.Record.check() != nil {
		return errors.New("a Runner needs its Run function, and a Record with a version, an ID and fixtures")
	}
	return nil
}

func (r *Runner) warmUp(ctx context.Context, c Condition) error {
	if slices.Contains(r.warm, c.Server) {
		return nil
	}
	_, err := r.Run(ctx, Job{Changes: c.Changes, Fixture: r.Record.Fixtures[0], WarmUp: true})
	err = cmp.Or(ctx.Err(), err)
	if err == nil {
		r.warm = append(r.warm, c.Server)
	}
	return err
}

// sample plays each fixture that a condition has not yet had in the round.
func (r *Runner) sample(ctx context.Context, round, condition int) error {
	for fixture := range r.Record.Fixtures {
		same := func(t Take) bool { return t.Round == round && t.Condition == condition && t.Fixture == fixture }
		if slices.ContainsFunc(r.Record.Takes, same) {
			continue
		}
		if err := r.take(ctx, Take{Round: round, Condition: condition, Fixture: fixture}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) take(ctx context.Context, take Take) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.OnTake != nil {
		r.OnTake(take)
	}
	record := r.Record
	condition, round := record.Conditions[take.Condition], rounds.Plan(record.Seed, take.Round, 0, record.LeadInSpan)
	streams := max(condition.Streams, 1)
	ids, errs := make([]string, streams), make([]error, streams)
	var running sync.WaitGroup
	for i := range streams {
		job := Job{
			Changes: condition.Changes, Fixture: record.Fixtures[take.Fixture], LeadIn: round.LeadIn,
			Seed: round.Seed + uint64(i),
		}
		job.Reference = record.Reference(job.Fixture, job.LeadIn)
		running.Go(func() {
			select {
			case <-time.After(record.Stagger * time.Duration(i) / time.Duration(streams)):
				ids[i], errs[i] = r.Run(ctx, job)
			case <-ctx.Done():
			}
		})
	}
	running.Wait()

	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	for i, err := range errs {
		if len(ids) > 0 && errors.Is(err, ErrRefused) {
			take.Refused, errs[i] = append(take.Refused, strings.TrimPrefix(err.Error(), ErrRefused.Error()+": ")), nil
		}
	}
	err := cmp.Or(ctx.Err(), cmp.Or(errs...))
	if err == nil {
		take.Runs = ids
		record.Takes = append(record.Takes, take)
	} else {
		record.Abandoned = append(record.Abandoned, ids...)
		err = fmt.Errorf("%v: %w", condition, err)
	}
	return cmp.Or(r.Store.Save(record), err)
}

// String lists the condition's changes, as in "blocksize=20ms".
func (c Condition) String() string {
	text := ""
	for _, change := range c.Changes {
		text += " " + change.Name + "=" + change.Value
	}
	return cmp.Or(text, " baseline")[1:]
}
