package cli

import (
	"time"

	"captions/experiments"

	"github.com/spf13/cobra"
)

func (a *app) tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tune", Short: "Find the fastest settings that keep the captions right", Args: cobra.NoArgs,
		Example: "  captions tune --fixture talk.wav --max-wer 10% --time-budget 15m",
	}
	o := a.addCaptionsExperimentFlags(cmd)
	maxWER := cmd.Flags().String("max-wer", "",
		"most word errors to accept, such as 5% or 0.05 (default: the baseline's, and one point more)")
	goals := append([]string{experiments.FinalLatency}, experiments.WordWaits...)
	goal := choiceFlag(cmd, "goal", "wait to shorten", goals...)
	a.addDetailsFlag(cmd)
	budget := 4 * time.Minute
	durationFlag(cmd, &budget, "time-budget", "time for the search and its confirmation")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.tune(cmd, o, *goal, *maxWER, budget) }
	return cmd
}

func (a *app) tune(cmd *cobra.Command, o *experimentOptions, goal, maxWER string, budget time.Duration) error {
	search := &experiments.Search{Goal: goal}
	if maxWER != "" {
		limit, err := experiments.ParseErrorRate(maxWER)
		if err != nil {
			return usagef("--max-wer %w", err)
		}
		search.MaxErrorRate = &limit
	}
	plan := a.captionsPlan(cmd)
	if err := o.start(cmd, plan); err != nil {
		return err
	}
	tuner, err := plan.Tuner(search, budget)
	if err != nil {
		return err
	}
	tuner.OnRound = func() { a.showProvisional(plan.Record) }
	a.log.Info().Msgf("experiment %s: tuning for up to %v", plan.Record.ID, budget)
	_, err = a.conduct(cmd.Context(), plan.Record, tuner.Tune, *o.format)
	return err
}
