package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tune", Short: "Find the fastest settings that keep the captions right", Args: cobra.NoArgs,
		Example: "  captions tune --fixture talk.wav --max-wer 10% --time-budget 15m",
	}
	o := a.addCaptionsExperimentFlags(cmd)
	maxWER := cmd.Flags().String("max-wer", "", "most word errors to accept, such as 5% or 0.05 (default: the baseline's, and one point more)")
	budget := 4 * time.Minute
	durationFlag(cmd, &budget, "time-budget", "time for the search and its confirmation")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.tune(cmd, o, *maxWER, budget) }
	return cmd
}

func (a *app) tune(cmd *cobra.Command, o *experimentOptions, maxWER string, budget time.Duration) error {
	limit, err := parseErrorRate(maxWER)
	if err != nil {
		return err
	}
	plan := a.captionsPlan(cmd)
	if err := o.start(cmd, plan); err != nil {
		return err
	}
	tuner, err := plan.Tuner(limit, budget)
	if err != nil {
		return err
	}
	tuner.OnRound = func() { a.showProvisional(plan.Record) }
	a.log.Info().Msgf("experiment %s: tuning for up to %v", plan.Record.ID, budget)
	_, err = a.conduct(cmd.Context(), plan.Record, tuner.Tune, *o.format)
	return err
}

// parseErrorRate returns nil for no text.
func parseErrorRate(text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		rate /= 100
	}
	if valid := err == nil && rate >= 0 && rate <= 1; !valid {
		return nil, usagef("--max-wer %q is no error rate; write it like 5%% or 0.05", text)
	}
	return &rate, nil
}
