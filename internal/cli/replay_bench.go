package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"captions/experiments"
	"captions/ledger"
	"captions/live"
	"captions/settings"
)

// warmUpLength is enough audio for a first utterance.
const warmUpLength = 3 * time.Second

// A bench turns an experiment's conditions into settings, and its jobs into runs.
type bench struct {
	*app
	record *experiments.Record
	base   settings.Set
	// secrets has the whole text of each value that the record holds only in part.
	secrets map[experiments.Assignment]string
	latest  atomic.Pointer[ledger.Run]
}

func (a *app) newBench(record *experiments.Record) *bench {
	return &bench{app: a, record: record, base: a.settings, secrets: map[experiments.Assignment]string{}}
}

func (b *bench) store() experiments.Store { return experiments.Store{Archive: b.archive()} }

func (b *bench) runner() *experiments.Runner {
	return &experiments.Runner{Store: b.store(), Record: b.record, Run: b.run, OnTake: b.announceTake}
}

// assignment returns a setting's value as it may be stored, and remembers what that hides.
func (b *bench) assignment(set settings.Set, name string) experiments.Assignment {
	assigned := experiments.Assignment{Name: name, Value: set.Public(name), Hidden: set.Public(name) != set.Text(name)}
	if assigned.Hidden {
		b.secrets[assigned] = set.Text(name)
	}
	return assigned
}

// recordBase writes the settings that the user gave into the record.
func (b *bench) recordBase() {
	for _, setting := range settings.Table {
		if slices.Contains(settings.RunGroups, setting.Group) && b.base.Given(setting.Name) {
			b.record.Settings = append(b.record.Settings, b.assignment(b.base, setting.Name))
		}
	}
}

func (b *bench) apply(set settings.Set, changes ...experiments.Assignment) (_ settings.Set, err error) {
	for _, change := range changes {
		value, known := b.secrets[change]
		switch {
		case !change.Hidden:
			value = change.Value
		case !known:
			return set, usagef("the value of --%s may hold a key, so the archive has only %q; give that flag, or its --vary, again", change.Name, change.Value)
		}
		if set, err = set.With(change.Name, value); err != nil {
			return set, usageError{err}
		}
	}
	return set, nil
}

// condition checks that the changed settings can run.
func (b *bench) condition(changes []experiments.Assignment) (experiments.Condition, error) {
	c := experiments.Condition{Changes: changes}
	set, err := b.apply(b.base, changes...)
	if err == nil {
		err = live.Check(live.Options{Config: set})
	}
	if err != nil {
		return c, err
	}
	if set.Streams > 1 && b.record.Playback.ViaDevice != nil {
		return c, usagef("streams would hear each other through --via-device; drop one of the two")
	}
	set, _, err = set.Primary()
	c.Streams = set.Streams
	for _, name := range []string{"server", "model", "partial-model", "threads", "onnxruntime", "transport"} {
		c.Server = strings.TrimSpace(c.Server + " " + set.Public(name))
	}
	return c, err
}

// leadInSpan returns the longest block or chunk of set, over which its phase must be spread.
func leadInSpan(set settings.Set) time.Duration {
	const (
		shortest    = 100 * time.Millisecond // covers a server's own frames
		assumedRate = 16000
	)
	return max(shortest, set.Chunk, set.Blocksize.Duration, time.Duration(set.Blocksize.Frames)*time.Second/assumedRate)
}

func (b *bench) run(ctx context.Context, job experiments.Job) (id string, err error) {
	set, err := b.apply(b.base, job.Changes...)
	if err != nil {
		return "", err
	}
	r := b.record
	launched := b.runOptions("replay", live.Options{Input: job.Fixture.Path, Label: r.Label, Stop: ctx.Done()})
	launched.Config = set
	launched.Replay = live.Replay{
		Embedded: job.Fixture.Embedded, Experiment: r.ID, Warm: true, LeadIn: job.LeadIn, Seed: job.Seed,
		From: r.Playback.From, To: r.Playback.To, Loop: r.Playback.Loop, ViaDevice: r.Playback.ViaDevice,
	}
	if job.WarmUp {
		b.log.Info().Msg("warming up; this run is not counted")
		launched.Replay.Warm, launched.Discard, launched.Duration = false, true, warmUpLength
	}
	// Stop lets the run close its ledger; a cancelled context would cut it off.
	run, err := b.client.Run(context.WithoutCancel(ctx), launched)
	if run == nil || job.WarmUp {
		return "", err
	}
	b.latest.Store(run)
	return run.Header.ID, err
}

func (b *bench) announceTake(take experiments.Take) {
	r := b.record
	what := r.Conditions[take.Condition].String()
	if len(r.Fixtures) > 1 {
		what += " on " + r.Fixtures[take.Fixture].Path
	}
	step := "search"
	if done, planned := r.Progress(); planned > 0 {
		step = fmt.Sprintf("run %d of %d, %v left", done+1, planned, r.Remaining().Round(time.Second))
	}
	b.log.Info().Msgf("%s: %s", step, what)
}
