package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"captions/asr"
	"captions/experiments"
	"captions/internal/report"
	"captions/internal/sweep"
	"captions/live"
	"captions/settings"
	"captions/transport"
)

// warmUpLength is enough audio for a first utterance.
const warmUpLength = 3 * time.Second

func (a *app) experimentCommands() []*cobra.Command {
	return []*cobra.Command{a.replayCommand(), a.tuneCommand()}
}

// experimentOptions are the flags of replay, tune and 'turns replay'.
type experimentOptions struct {
	fixture, label, viaDevice string
	playback                  experiments.Playback
	seed                      uint64
	format                    *string

	// These are not for tune.
	vary    []string
	budgets *[]string
	runs    int
	resume  bool

	// These are for replay alone.
	stagger     time.Duration
	mostStreams bool
}

func addExperimentFlags(cmd *cobra.Command) *experimentOptions {
	o := &experimentOptions{format: formatFlag(cmd, report.ExperimentFormats...)}
	flags := cmd.Flags()
	flags.StringVar(&o.fixture, "fixture", demoFixture,
		"audio file, folder of them, or a run that was recorded: its ID or last")
	flags.StringVar(&o.label, "label", "", "name to keep with the experiment and its runs")
	flags.Uint64Var(&o.seed, "seed", 0, "seed of the order, the lead-ins and the emulated link (default: a new one)")
	return o
}

func (a *app) addCaptionsExperimentFlags(cmd *cobra.Command) *experimentOptions {
	o := addExperimentFlags(cmd)
	durationFlag(cmd, &o.playback.From, "from", "start this far into the fixture")
	durationFlag(cmd, &o.playback.To, "to", "end this far into the fixture")
	cmd.Flags().StringVar(&o.viaDevice, "via-device", "",
		"play the fixture to this output, and capture it from --device")
	a.addRunFlags(cmd)
	return o
}

// addSweepFlags comes after the command's settings, which it offers to --vary.
func (o *experimentOptions) addSweepFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.vary, "vary", nil,
		"setting to sweep: NAME, or NAME=a,b,c with the baseline first; may be repeated")
	complete(cmd, "vary", sweep.Variable(settingsOf(cmd)))
	flags.IntVar(&o.runs, "runs", experiments.DefaultRuns, "runs per value; with --loop or --most-streams, one unless given")
	durationFlag(cmd, &o.playback.Loop, "loop", "repeat the fixture for this much of its audio in each run")
	flags.BoolVar(&o.resume, "resume", false, "continue the last experiment, or the one whose ID follows")
	o.budgets = budgetFlag(cmd)
}

func budgetFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("budget", nil,
		"exit 3 unless every value keeps a limit such as 'word_to_shown.p95<900ms' or 'wer<10%'; may be repeated")
}

// settingsOf names the settings that cmd has flags of its own for.
func settingsOf(cmd *cobra.Command) (names []string) {
	for _, setting := range settings.Table {
		if setting.Group != settings.GroupGeneral && cmd.Flags().Lookup(setting.Name) != nil {
			names = append(names, setting.Name)
		}
	}
	return names
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay [--resume [ID]]", Short: "Replay audio under different settings, and show what each change does",
		Args: cobra.MaximumNArgs(1),
		Example: "  captions replay --fixture a.wav --vary blocksize\n" +
			"  captions replay --vary net-delay=0,100ms --vary endpoint-silence=500ms,1s\n" +
			"  captions replay --fixture last --from 12m --to 13m --budget 'speech_end_to_final.p95<600ms'\n" +
			"  captions replay --fixture talk.wav --most-streams --budget 'word_to_stable.p90<1s'",
	}
	o := a.addCaptionsExperimentFlags(cmd)
	o.addSweepFlags(cmd)
	durationFlag(cmd, &o.stagger, "stagger",
		"time over which --streams start (default: 5s, or a quarter of a short fixture)")
	cmd.Flags().BoolVar(&o.mostStreams, "most-streams", false,
		"search for the most streams that keep every --budget, starting from --streams")
	a.addDetailsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan := a.captionsPlan(cmd)
		budgets, err := o.planSweep(cmd, plan, args)
		if err != nil {
			return err
		}
		return a.replay(cmd.Context(), plan, budgets, *o.format)
	}
	return cmd
}

func (a *app) captionsPlan(cmd *cobra.Command) *sweep.Plan {
	plan := &sweep.Plan{Archive: a.runs(), Base: a.settings, Names: settingsOf(cmd)}
	plan.Check = func(set settings.Set) error { return live.Check(live.Options{Config: set}) }
	plan.Run = func(ctx context.Context, set settings.Set, job experiments.Job) (string, error) {
		return a.runCaptions(ctx, plan.Record, set, job)
	}
	return plan
}

func (a *app) runCaptions(
	ctx context.Context, r *experiments.Record, set settings.Set, job experiments.Job,
) (string, error) {
	launched := a.runOptions("replay", live.Options{Input: job.Fixture.Path, Label: r.Label, Stop: ctx.Done()})
	launched.Config = set
	launched.Replay = live.Replay{
		Embedded: job.Fixture.Embedded, Experiment: r.ID, Warm: true, LeadIn: job.LeadIn, Seed: job.Seed,
		Reference: job.Reference,
		From:      r.Playback.From, To: r.Playback.To, Loop: r.Playback.Loop, ViaDevice: r.Playback.ViaDevice,
	}
	if job.WarmUp {
		a.log.Info().Msg("warming up; this run is not counted")
		launched.Replay.Warm, launched.Discard, launched.Duration = false, true, warmUpLength
	}
	// Stop lets the run close its ledger; a cancelled context would cut it off.
	run, err := a.client.Run(context.WithoutCancel(ctx), launched)
	if run == nil && !job.WarmUp && turnedAway(err) {
		return "", fmt.Errorf("%w: %w", experiments.ErrRefused, err)
	}
	if run == nil || job.WarmUp {
		return "", err
	}
	return run.Header.ID, err
}

// turnedAway reports whether a server answered, and would take the client another time.
func turnedAway(err error) bool {
	answered := errors.As(err, new(*transport.RefusedError)) || errors.As(err, new(*transport.CloseError)) ||
		errors.As(err, new(*asr.ServerError))
	return answered && !asr.Fatal(err)
}
