package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/report"
	"captions/internal/until"
	"captions/ledger"
)

func (a *app) experimentCommands() []*cobra.Command {
	return []*cobra.Command{a.replayCommand(), a.tuneCommand()}
}

// experimentOptions are the flags that replay and tune share.
type experimentOptions struct {
	fixture, label, viaDevice string
	playback                  experiments.Playback
	seed                      uint64
	format                    *string
}

func (a *app) addExperimentFlags(cmd *cobra.Command) *experimentOptions {
	o := &experimentOptions{format: formatFlag(cmd, report.ExperimentFormats...)}
	flags := cmd.Flags()
	flags.StringVar(&o.fixture, "fixture", demoFixture, "audio file, folder of them, or a run that was recorded: its ID or last")
	durationFlag(cmd, &o.playback.From, "from", "start this far into the fixture")
	durationFlag(cmd, &o.playback.To, "to", "end this far into the fixture")
	flags.StringVar(&o.viaDevice, "via-device", "", "play the fixture to this output, and capture it from --device")
	flags.StringVar(&o.label, "label", "", "name to keep with the experiment and its runs")
	flags.Uint64Var(&o.seed, "seed", 0, "seed of the order, the lead-ins and the emulated link (default: a new one)")
	a.addRunFlags(cmd)
	return o
}

// newRecord starts an experiment that has as yet no settings.
func (a *app) newRecord(cmd *cobra.Command, o *experimentOptions) (*experiments.Record, error) {
	now := time.Now()
	r := &experiments.Record{
		Version: experiments.Version, ID: ledger.NewID(now), Started: now, Command: cmd.Name(), Label: o.label, Seed: o.seed, Playback: o.playback,
	}
	if !cmd.Flags().Changed("seed") {
		r.Seed = rand.Uint64N(1e6) // short enough to type again
	}
	if cmd.Flags().Changed("via-device") {
		r.Playback.ViaDevice = &o.viaDevice
	}
	if p := r.Playback; cmd.Flags().Changed("to") && p.To <= p.From {
		return nil, usagef("--to %v must be later than --from %v", p.To, p.From)
	}
	var err error
	r.Fixtures, err = a.loadFixtures(o.fixture, r.Playback)
	return r, err
}

type replayOptions struct {
	*experimentOptions
	vary, budgets []string
	runs          int
	resume        bool
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay [--resume [ID]]", Short: "Replay audio under different settings, and show what each change does", Args: cobra.MaximumNArgs(1),
		Example: "  captions replay --fixture a.wav --vary blocksize\n" +
			"  captions replay --vary net-delay=0,100ms --vary endpoint-silence=500ms,1s\n" +
			"  captions replay --fixture last --from 12m --to 13m --budget 'speech_end_to_final.p95<600ms'",
	}
	o := &replayOptions{experimentOptions: a.addExperimentFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.vary, "vary", nil, "setting to sweep: NAME, or NAME=a,b,c with the baseline first; may be repeated")
	complete(cmd, "vary", variableSettings())
	flags.IntVar(&o.runs, "runs", experiments.DefaultRuns, "runs per value; with --loop, one unless given")
	durationFlag(cmd, &o.playback.Loop, "loop", "repeat the fixture for this long in each run")
	flags.StringArrayVar(&o.budgets, "budget", nil, "exit 3 unless every value keeps a limit such as 'speech_end_to_final.p95<600ms'; may be repeated")
	flags.BoolVar(&o.resume, "resume", false, "continue the last experiment, or the one whose ID follows")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.replay(cmd, o, args) }
	return cmd
}

func (a *app) replay(cmd *cobra.Command, o *replayOptions, args []string) error {
	budgets, err := experiments.ParseBudgets(o.budgets)
	if err != nil {
		return usageError{err}
	}
	if o.runs < 1 || o.runs > experiments.MaxRuns {
		return usagef("--runs %d is out of range; give 1 to %d", o.runs, experiments.MaxRuns)
	}
	var b *bench
	switch {
	case o.resume:
		b, err = a.resumeReplay(cmd, o, append(args, "last")[0])
	case len(args) > 0:
		err = usagef("replay takes no argument; to replay audio, write --fixture %s", args[0])
	default:
		b, err = a.planReplay(cmd, o)
	}
	if err != nil {
		return err
	}

	if done, planned := b.record.Progress(); done < planned {
		a.log.Info().Msgf("experiment %s: %s to go, about %v", b.record.ID, report.Count(planned-done, "run"), b.record.Remaining().Round(time.Second))
	}
	runner := b.runner()
	runner.OnRound = b.showProvisional
	result, err := b.conduct(cmd.Context(), runner.Replay, *o.format)
	if b.record.Playback.Loop > 0 && *o.format == "table" {
		err = errors.Join(err, b.showSoak())
	}
	if err != nil {
		if len(b.record.Takes) > 0 {
			a.log.Info().Msgf("continue with: captions replay --resume %s", b.record.ID)
		}
		return err
	}
	if err := experiments.CheckResult(budgets, result); err != nil {
		return gateError{err}
	}
	return nil
}

// conduct runs an experiment until it ends or is interrupted, and prints what is finished.
func (b *bench) conduct(ctx context.Context, run func(context.Context) error, format string) (*experiments.Result, error) {
	stop, release := b.interrupts("stopping, to print what is finished")
	defer release()
	ctx, cancel := until.Closed(ctx, stop)
	defer cancel()

	err := run(ctx)
	b.console.attach() // the log comes before the table
	if err != nil && len(b.record.RunIDs()) == 0 {
		_ = b.store().Remove(b.record) // if it stays, it is only an empty experiment
	}
	if err != nil && len(b.record.Takes) == 0 {
		return nil, err
	}
	result := experiments.Analyse(b.archive(), b.record)
	return result, cmp.Or(report.Experiment(b.stdout, result, format), err)
}

func (b *bench) showProvisional() {
	if b.log.Info().Enabled() {
		fmt.Fprintln(b.console, "\nSo far:")
		_ = report.ExperimentSoFar(b.console, experiments.Analyse(b.archive(), b.record)) // progress is not worth stopping for
	}
}

// showSoak prints the whole summary of a soak's latest run, even if that was interrupted.
func (b *bench) showSoak() error {
	run := b.latest.Load()
	if _, planned := b.record.Progress(); run == nil || planned > 1 {
		return nil
	}
	fmt.Fprintln(b.stdout)
	return report.Summary(b.stdout, run)
}
