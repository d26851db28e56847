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
	if o.playback.Loop > 0 && !typed("runs") {
		r.Rounds = 1
	}
	if typed("to") && o.playback.To <= o.playback.From {
		return usagef("--to %v must be later than --from %v", o.playback.To, o.playback.From)
	}
	executable, _ := os.Executable() // without it, a bundled runtime is not seen
	r.AutoPreset, _ = servers.Host{Executable: executable}.Pick(plan.Base)
	plan.Record, plan.Base = r, plan.Base.WithPick(r.AutoPreset)
	return plan.LoadFixtures(o.fixture)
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
	}
	if err := o.start(cmd, plan); err != nil {
		return nil, err
	}
	if err := experiments.CheckFixtures(budgets, plan.Record.Fixtures); err != nil {
		return nil, usageError{err}
	}
	return budgets, plan.Sweep(o.vary)
}

func (o *experimentOptions) resumeSweep(cmd *cobra.Command, plan *sweep.Plan, ref string) error {
	r, err := plan.Find(ref, commandName(cmd) == experiments.TurnsCommand)
	if err != nil {
		return err
	}
	typed := cmd.Flags().Changed
	for _, name := range []string{"fixture", "from", "to", "loop", "via-device", "seed", "label", "turns", "overlap"} {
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
	if done < planned {
		a.log.Info().Msgf("experiment %s: %s to go, about %v",
			r.ID, report.Count(planned-done, "run"), r.Remaining().Round(time.Second))
	}
	runner.OnRound = func() { a.showProvisional(r) }
	result, err := a.conduct(ctx, r, runner.Replay, format)
	turns := r.Command == experiments.TurnsCommand
	if ids := r.RunIDs(); len(ids) > 0 {
		// A lone run has a summary of its own, even if it was interrupted.
		last := a.archive().Path(ids[len(ids)-1])
		if turns && result == nil {
			err = errors.Join(err, a.reportTurns(nil, []string{last}, format))
		} else if !turns && r.Playback.Loop > 0 && planned == 1 && format == "table" {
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
