package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/report"
	"captions/internal/servers"
	"captions/internal/sweep"
	"captions/internal/until"
	"captions/internal/voice/turnlog"
	"captions/ledger"
)

// start gives the plan a new record, with its fixtures.
func (o *experimentOptions) start(cmd *cobra.Command, plan *sweep.Plan) error {
	now, typed := time.Now(), cmd.Flags().Changed
	r := &experiments.Record{
		Version: experiments.Version, ID: ledger.NewID(now), Started: now, Command: commandName(cmd),
		Label: o.label, Seed: o.seed, Rounds: o.runs, Playback: o.playback,
	}
	if !typed("seed") {
		r.Seed = rand.Uint64N(1e6) // short enough to type again
	}
	if typed("via-device") {
		r.Playback.ViaDevice = &o.viaDevice
	}
	if (o.playback.Loop > 0 || o.mostStreams) && !typed("runs") {
		r.Rounds = 1
	}
	if typed("to") && o.playback.To <= o.playback.From {
		return usagef("--to %v must be later than --from %v", o.playback.To, o.playback.From)
	}
	executable, _ := os.Executable() // without it, a bundled runtime is not seen
	r.AutoPreset, _ = servers.Host{Executable: executable}.Pick(plan.Base)
	plan.Record, plan.Base = r, plan.Base.WithPick(r.AutoPreset)
	if err := plan.LoadFixtures(o.fixture); err != nil {
		return err
	}
	r.Stagger = o.stagger
	if !typed("stagger") {
		r.Stagger = experiments.DefaultStagger(r.Fixtures)
	}
	return nil
}

func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "captions ")
}

// planSweep gives the plan a new record with its sweeps, or the one to resume.
func (o *experimentOptions) planSweep(
	cmd *cobra.Command, plan *sweep.Plan, args []string,
) ([]experiments.Budget, error) {
	budgets, err := experiments.ParseBudgets(*o.budgets)
	switch {
	case err != nil:
		return nil, usageError{err}
	case o.runs < 1 || o.runs > experiments.MaxRuns:
		return nil, usagef("--runs %d is out of range; give 1 to %d", o.runs, experiments.MaxRuns)
	case o.resume:
		return budgets, o.resumeSweep(cmd, plan, append(args, "last")[0])
	case len(args) > 0:
		return nil, usagef("replay takes no argument; to replay audio, write --fixture %s", args[0])
	case o.mostStreams && (len(budgets) == 0 || len(o.vary) > 0):
		return nil, usagef("--most-streams needs a --budget, such as 'word_to_stable.p90<1s', and no --vary")
	}
	if err := o.start(cmd, plan); err != nil {
		return nil, err
	}
	if err := experiments.CheckFixtures(budgets, plan.Record.Fixtures); err != nil {
		return nil, usageError{err}
	}
	if o.mostStreams {
		return nil, plan.SearchCapacity(*o.budgets)
	}
	return budgets, plan.Sweep(o.vary)
}

func (o *experimentOptions) resumeSweep(cmd *cobra.Command, plan *sweep.Plan, ref string) error {
	r, err := plan.Find(ref, commandName(cmd) == experiments.TurnsCommand)
	if err != nil {
		return err
	}
	typed := cmd.Flags().Changed
	if r.Capacity != nil && typed("budget") {
		return usagef("--resume keeps the search's own --budget; drop that flag")
	}
	for _, name := range strings.Fields("fixture from to loop via-device seed label turns overlap stagger most-streams") {
		if typed(name) {
			return usagef("--resume keeps the experiment's own --%s; drop that flag", name)
		}
	}
	if typed("runs") {
		if o.runs < r.Rounds {
			return usagef("--resume can only add runs; give --runs %d or more", r.Rounds)
		}
		r.Rounds = o.runs
	}
	plan.Record = r
	return plan.Resume(o.vary, typed)
}

// replay makes the runs that the plan lacks, prints the result, and checks the budgets.
func (a *app) replay(ctx context.Context, plan *sweep.Plan, budgets []experiments.Budget, format string) error {
	r, runner := plan.Record, plan.Runner()
	done, planned := r.Progress()
	run := runner.Replay
	if r.Capacity != nil {
		run = runner.SearchCapacity
	} else if done < planned {
		a.log.Info().Msgf("experiment %s: %s to go, about %v",
			r.ID, report.Count(planned-done, "run"), r.Remaining().Round(time.Second))
	}
	runner.OnRound = func() { a.showProvisional(r) }
	result, err := a.conduct(ctx, r, run, format)
	turns := r.Command == experiments.TurnsCommand
	if ids := r.RunIDs(); len(ids) > 0 {
		// A lone run has a summary of its own, even if it was interrupted.
		last := a.archive().Path(ids[len(ids)-1])
		if turns && result == nil {
			err = errors.Join(err, a.reportTurns(nil, []string{last}, format))
		} else if !turns && r.Playback.Loop > 0 && planned == 1 && r.Capacity == nil && format == "table" {
			fmt.Fprintln(a.stdout)
			err = errors.Join(err, a.showRun(last, format, nil))
		}
	}
	if err != nil {
		if len(r.Takes) > 0 {
			a.log.Info().Msgf("continue with: captions %s --resume %s", r.Command, r.ID)
		}
		return err
	}
	if turns {
		err = turnlog.Measured(result)
	} else if result.Capacity != nil && result.Capacity.Streams == 0 {
		err = asGate(errors.New("not even one stream keeps the budget"))
	}
	return cmp.Or(err, asGate(experiments.CheckResult(budgets, result)))
}

// conduct runs an experiment until it ends or is interrupted, and prints what is finished.
func (a *app) conduct(
	ctx context.Context, r *experiments.Record, run func(context.Context) error, format string,
) (*experiments.Result, error) {
	stop, release := a.interrupts("stopping, to print what is finished")
	defer release()
	ctx, cancel := until.Closed(ctx, stop)
	defer cancel()

	err := run(ctx)
	a.console.attach() // the log comes before the table
	if err != nil && len(r.RunIDs()) == 0 {
		_ = a.runs().Store().Remove(r) // if it stays, it is only an empty experiment
	}
	if err != nil && len(r.Takes) == 0 {
		return nil, err
	}
	result := experiments.Analyse(a.archive(), r)
	return result, cmp.Or(a.printResult(result, format), err)
}

func (a *app) printResult(result *experiments.Result, format string) error {
	if result.Command == experiments.TurnsCommand {
		turns := turnlog.OfResult(result)
		if format == "json" {
			return printJSON(a.stdout, turns)
		}
		if format == "table" && turns.Summary != nil {
			return a.printTurns(turns.Summary, format)
		}
	}
	return report.Experiment(a.stdout, result, format, a.details)
}

func (a *app) showProvisional(r *experiments.Record) {
	if a.log.Info().Enabled() {
		fmt.Fprintln(a.console, "\nSo far:")
		_ = report.ExperimentSoFar(a.console, experiments.Analyse(a.archive(), r)) // progress is not worth stopping for
	}
}
