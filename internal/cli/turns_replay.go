package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/sweep"
	"captions/internal/voice/setup"
	"captions/ledger"
	"captions/settings"
)

func (a *app) turnsReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay [--resume [ID]]", Short: "Speak a fixture to a voice pipeline, and time each reply",
		Args: cobra.MaximumNArgs(1),
		Example: "  captions turns replay --path realtime --realtime-server ws://127.0.0.1:8765 --output null\n" +
			"  captions turns replay --chat-server http://127.0.0.1:8080 --tts-server http://127.0.0.1:5000 \\\n" +
			"      --tts-api piper --vary prebuffer=400ms,100ms",
	}
	o, c := addExperimentFlags(cmd), addConversationFlags(cmd)
	o.addSweepFlags(cmd)
	cmd.Flags().BoolVar(&o.playback.Overlap, "overlap", false, "do not wait: the fixture interrupts the replies")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.playback.Turns = c.job.Turns
		plan := &sweep.Plan{Archive: a.runs(), Base: a.settings, Names: settingsOf(cmd), Check: setup.Check}
		plan.Run = func(ctx context.Context, set settings.Set, job experiments.Job) (string, error) {
			return a.runTurns(ctx, plan.Record, c, set, job)
		}
		budgets, err := o.planSweep(cmd, plan, args)
		if err != nil {
			return err
		}
		replies, _ := os.Stat(c.saveReplies) // it need not exist yet
		for _, f := range plan.Record.Fixtures {
			if info, err := os.Stat(f.Path); err == nil && os.SameFile(info, replies) {
				return usagef("--save-replies would overwrite the fixture; name another file")
			}
		}
		saved, err := a.prepareConversation(c)
		if err != nil {
			return err
		}
		return cmp.Or(a.replay(cmd.Context(), plan, budgets, *o.format), saved())
	}
	return cmd
}

func (a *app) runTurns(
	ctx context.Context, r *experiments.Record, c *conversationOptions, set settings.Set, planned experiments.Job,
) (id string, err error) {
	job := c.job
	job.Settings, job.Experiment, job.Fixture, job.Stop = set, r.ID, sweep.Source(planned.Fixture), ctx.Done()
	job.Loop, job.Overlap, job.Turns = r.Playback.Loop, r.Playback.Overlap, r.Playback.Turns
	job.Label, job.LeadIn, job.Seed = r.Label, planned.LeadIn, planned.Seed
	if job.Label == "" && len(planned.Changes) > 0 {
		job.Label = experiments.Condition{Changes: planned.Changes}.String()
	}
	if planned.WarmUp {
		if len(r.Conditions) == 1 {
			return "", nil // with no value to charge it to, a cold start is worth measuring
		}
		a.log.Info().Msg("warming up; this turn is not counted")
		job.Turns, job.Discard, job.OnPlayed = 1, true, nil
	}
	job.OnEvent = func(e ledger.Event) {
		if e.Header != nil && !job.Discard {
			id = e.Header.ID
		}
		a.logConversation(e)
	}
	// Stop lets the run close its ledger; a cancelled context would cut it off.
	_, err = setup.Run(context.WithoutCancel(ctx), &a.pool, job)
	c.job.Warm = true
	return id, err
}
