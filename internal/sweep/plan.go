// Package sweep plans experiments: it turns settings and audio into a record,
// and the record's conditions back into the settings of each run.
package sweep

import (
	"context"
	"fmt"
	"strings"
	"time"

	"captions/experiments"
	"captions/internal/archive"
	"captions/settings"
)

func usagef(format string, args ...any) error {
	return settings.Error{Err: fmt.Errorf(format, args...)}
}

// A Plan is an experiment on captions or on voice turns, with what its record may not hold.
type Plan struct {
	Archive archive.Archive
	Record  *experiments.Record
	// Base holds the settings that every condition starts from.
	Base settings.Set
	// Names lists the settings that the runs take.
	Names []string
	// Check says why settings cannot run, without contacting anything.
	Check func(settings.Set) error
	// Run is experiments.Runner.Run, given the job's settings.
	Run func(context.Context, settings.Set, experiments.Job) (id string, err error)

	// secrets has the whole text of each value that the record holds only in part.
	secrets map[experiments.Assignment]string
}

// Runner returns the runner of the record.
func (p *Plan) Runner() *experiments.Runner {
	run := func(ctx context.Context, job experiments.Job) (string, error) {
		set, err := p.apply(job.Changes...)
		if err != nil {
			return "", err
		}
		return p.Run(ctx, set, job)
	}
	return &experiments.Runner{Store: p.Archive.Store(), Record: p.Record, Run: run, OnTake: p.announce}
}

// recordBase writes the settings that the user gave into the record.
func (p *Plan) recordBase() {
	for _, name := range p.Names {
		if p.Base.Given(name) {
			p.Record.Settings = append(p.Record.Settings, p.assignment(p.Base, name))
		}
	}
}

// apply returns Base with the changes.
func (p *Plan) apply(changes ...experiments.Assignment) (set settings.Set, err error) {
	set = p.Base
	for _, change := range changes {
		value, known := p.secrets[change]
		switch {
		case !change.Hidden:
			value = change.Value
		case !known:
			return set, usagef("the value of --%s may hold a key, so the archive has only %q; "+
				"give that flag, or its --vary, again as it was", change.Name, change.Value)
		}
		set, err = set.With(change.Name, value)
		if err != nil {
			return set, settings.Error{Err: err}
		}
	}
	return set, nil
}

// condition checks that the changed settings can run.
func (p *Plan) condition(changes []experiments.Assignment) (experiments.Condition, error) {
	c := experiments.Condition{Changes: changes, Streams: 1}
	set, err := p.apply(changes...)
	if err != nil {
		return c, err
	}
	if err := p.Check(set); err != nil {
		return c, settings.Error{Err: err}
	}
	if p.Record.Command == experiments.TurnsCommand {
		c.Server = c.String() // a turn has several servers, and any change may leave one of them cold
		return c, nil
	}
	if set.Streams > 1 && p.Record.Playback.ViaDevice != nil {
		return c, usagef("streams would hear each other through --via-device; drop one of the two")
	}
	set, _, err = set.Primary()
	c.Streams = set.Streams
	for _, name := range []string{"server", "model", "partial-model", "threads", "onnxruntime", "transport"} {
		c.Server = strings.TrimSpace(c.Server + " " + p.assignment(set, name).Value)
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

func (p *Plan) announce(take experiments.Take) {
	r := p.Record
	what := r.Conditions[take.Condition].String()
	if len(r.Fixtures) > 1 {
		what += " on " + r.Fixtures[take.Fixture].Path
	}
	step := "search"
	if done, planned := r.Progress(); planned > 0 && r.Capacity == nil {
		step = fmt.Sprintf("run %d of %d, %v left", done+1, planned, r.Remaining().Round(time.Second))
	}
	p.Archive.Log.Info().Msgf("%s: %s", step, what)
}
