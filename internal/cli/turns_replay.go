package cli

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/experiments/rounds"
	"captions/internal/input"
	"captions/internal/until"
	"captions/internal/voice/setup"
	"captions/internal/voice/turnlog"
	"captions/settings"
)

type turnsReplay struct {
	*app
	*conversationOptions
	fixture string
	vary    []string
	runs    int
	seed    uint64

	// conditions starts with the baseline, which every sweep shares.
	conditions []*turnsCondition
	sweeps     []turnsSweep
}

type turnsCondition struct {
	label    string
	settings settings.Set
	runs     []*turnlog.Log
}

type turnsSweep struct {
	variation
	conditions []*turnsCondition
}

func (a *app) turnsReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay", Short: "Speak a fixture to a voice pipeline, and time each reply", Args: cobra.NoArgs,
		Example: "  captions turns replay --path realtime --realtime-server ws://127.0.0.1:8765 --output null\n" +
			"  captions turns replay --chat-server http://127.0.0.1:8080 --tts-server http://127.0.0.1:5000 \\\n" +
			"      --tts-api piper --vary prebuffer=400ms,100ms",
	}
	r := &turnsReplay{app: a, conversationOptions: addConversationFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&r.fixture, "fixture", demoFixture, "audio file; it waits for the reply to each utterance")
	flags.BoolVar(&r.job.Overlap, "overlap", false, "do not wait: the fixture interrupts the replies")
	flags.StringArrayVar(&r.vary, "vary", nil, "setting to sweep: NAME, or NAME=a,b,c with the baseline first; may be repeated")
	flags.IntVar(&r.runs, "runs", experiments.DefaultRuns, "runs per value; with --loop, one unless given")
	flags.Uint64Var(&r.seed, "seed", 0, "seed of the order, the lead-ins and the emulated link (default: a new one)")
	durationFlag(cmd, &r.job.Loop, "loop", "repeat the fixture for this much of its audio in each run")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := r.plan(cmd); err != nil {
			return err
		}
		finish, err := a.prepareConversation(r.conversationOptions)
		if err != nil {
			return err
		}
		ctx, cancel := until.Closed(cmd.Context(), r.job.Stop)
		defer cancel()
		err = r.conduct(ctx)
		return cmp.Or(err, finish(), r.print()) // in that order, and each whatever the others say
	}
	return cmd
}

func (r *turnsReplay) plan(cmd *cobra.Command) (err error) {
	if r.runs < 1 || r.runs > experiments.MaxRuns {
		return usagef("--runs %d is out of range; give 1 to %d", r.runs, experiments.MaxRuns)
	}
	if r.job.Loop > 0 && !cmd.Flags().Changed("runs") {
		r.runs = 1
	}
	if !cmd.Flags().Changed("seed") {
		r.seed = rand.Uint64()
	}
	if r.job.Fixture, err = input.FindFixture(r.fixture); err != nil {
		return err
	}
	if info, err := os.Stat(r.fixture); r.fixture == "-" || err == nil && !info.Mode().IsRegular() {
		return usagef("--fixture %s is no file; save the audio to one, so that it can wait for replies", r.fixture)
	}
	if info, err := os.Stat(r.fixture); err == nil {
		if other, err := os.Stat(r.saveReplies); err == nil && os.SameFile(info, other) {
			return usagef("--save-replies would overwrite the fixture; name another file")
		}
	}
	b := r.newBench(nil)
	variations, err := b.vary(r.vary)
	if err != nil {
		return err
	}
	if len(variations) > 0 && b.base.EndpointAuto && !slices.ContainsFunc(variations, func(v variation) bool {
		return v.name == pinnedSilence.Name || v.name == "preset"
	}) {
		r.log.Info().Msgf("--%s is pinned to %s for the comparison", pinnedSilence.Name, pinnedSilence.Value)
		if b.base, err = b.apply(b.base, pinnedSilence); err != nil {
			return err
		}
	}
	r.conditions = []*turnsCondition{{settings: b.base}}
	for _, v := range variations {
		if cmd.Flags().Lookup(v.name) == nil {
			return usagef("--vary: %s has no effect on a turn; 'captions turns replay --help' lists what has", v.name)
		}
		sweep := turnsSweep{v, slices.Clone(r.conditions[:1])}
		for _, value := range v.values[1:] {
			set, err := b.apply(b.base, value)
			if err != nil {
				return err
			}
			sweep.conditions = append(sweep.conditions, &turnsCondition{label: v.name + "=" + value.Value, settings: set})
		}
		r.sweeps, r.conditions = append(r.sweeps, sweep), append(r.conditions, sweep.conditions[1:]...)
	}
	for _, c := range r.conditions {
		if err := setup.Check(c.settings); err != nil {
			return usageError{err}
		}
	}
	return nil
}

func (r *turnsReplay) conduct(ctx context.Context) error {
	span := leadInSpan(r.conditions[0].settings)
	// A comparison must not charge a cold start to whichever value goes first.
	if r.job.Warm = len(r.sweeps) > 0; r.job.Warm {
		r.log.Info().Msg("warming up")
		for _, c := range r.conditions {
			job := r.job
			job.Settings, job.Turns, job.Discard, job.OnPlayed = c.settings, 1, true, nil
			if _, err := setup.Run(ctx, &r.pool, job); err != nil {
				return err
			}
			span = max(span, leadInSpan(c.settings))
		}
	}
	for number := range r.runs {
		round := rounds.Plan(r.seed, number, len(r.conditions), span)
		for _, i := range round.Order {
			c, job := r.conditions[i], r.job
			job.Settings, job.LeadIn, job.Seed, job.Label = c.settings, round.LeadIn, round.Seed, cmp.Or(job.Label, c.label)
			r.log.Info().Msgf("run %d of %d %s", number+1, r.runs, c.label)
			log, err := setup.Run(ctx, &r.pool, job)
			if len(log.Turns) > 0 {
				c.runs = append(c.runs, log)
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			r.job.Warm = true
		}
	}
	return nil
}

func (r *turnsReplay) print() error {
	baseline := r.conditions[0].runs
	if len(baseline) == 0 {
		return errors.New("no turn was taken; check that the fixture has speech in it")
	}
	if len(r.sweeps) == 0 {
		summary := turnlog.Summarize(nil, baseline...)
		if err := r.printTurns(summary, *r.format); err != nil || summary.Valid() > 0 {
			return err
		}
		return errors.New("every turn was left out, so nothing was measured")
	}
	var document struct {
		Sweeps []*turnlog.Sweep `json:"sweeps"`
	}
	var tables []turnlog.Table
	var findings []string
	for _, s := range r.sweeps {
		sweep := &turnlog.Sweep{Setting: s.name}
		for i, c := range s.conditions {
			sweep.Values = append(sweep.Values, &turnlog.Value{Value: s.values[i].Value, Runs: c.runs})
		}
		sweep.Analyse()
		document.Sweeps, tables = append(document.Sweeps, sweep), append(tables, sweep.Table())
		for _, v := range sweep.Values {
			for _, finding := range v.Findings() {
				findings = append(findings, s.name+"="+v.Value+", "+finding)
			}
		}
	}
	if *r.format == "json" {
		return printJSON(r.stdout, document)
	}
	return turnlog.Print(r.stdout, tables, findings)
}
