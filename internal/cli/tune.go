package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/settings"
)

func (a *app) tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tune", Short: "Find the fastest settings that keep the captions right", Args: cobra.NoArgs,
		Example: "  captions tune --fixture talk.wav --max-wer 10% --time-budget 15m",
	}
	o := a.addExperimentFlags(cmd)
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
	record, err := a.newRecord(cmd, o)
	if err != nil {
		return err
	}
	record.Search, record.LeadInSpan = &experiments.Search{MaxErrorRate: limit}, leadInSpan(a.settings)
	if budget < record.TuneTime(1) {
		return usagef("--time-budget %v is too short to try one change on this fixture and confirm it; give --time-budget %v, or less audio with --to",
			budget, record.TuneTime(4).Truncate(time.Minute)+time.Minute)
	}
	b := a.newBench(record)
	b.recordBase()
	set, _, err := a.settings.Primary()
	if err != nil {
		return usageError{err}
	}
	tuner := &experiments.Tuner{Runner: b.runner(), Knobs: knobs(set), Condition: b.condition, Budget: budget}
	tuner.OnRound = b.showProvisional
	a.log.Info().Msgf("experiment %s: tuning for up to %v", record.ID, budget)
	_, err = b.conduct(cmd.Context(), tuner.Tune, *o.format)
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

// knobs lists the changes that could make set faster. The link, the load and the
// server are what is being tuned for, so they stay. Within a part, the likelier gain comes first.
func knobs(set settings.Set) []experiments.Knob {
	var all []experiments.Knob
	add := func(worthTrying bool, setting, part string, values ...string) {
		if worthTrying && len(values) > 0 {
			all = append(all, experiments.Knob{Setting: setting, Part: "final." + part, Values: values})
		}
	}
	const ms = time.Millisecond
	silence := set.EndpointSilence
	if set.Text("endpoint-silence") == "auto" {
		silence = 501 * ms // it has no one value to be below
	}
	// Below 200 ms lie the gaps between words, which a short fixture may happen to lack.
	add(true, "endpoint-silence", "silence_wait", shorterThan(silence, 200*ms, 350*ms, 500*ms, 800*ms)...)
	block := max(set.Blocksize.Duration, time.Duration(set.Blocksize.Frames)*time.Second/16000)
	add(set.Chunk > 20*ms, "chunk", "capture", "0s")
	add(true, "blocksize", "capture", shorterThan(block, 20*ms, 60*ms)...)
	add(set.HostLatency == "high", "host-latency", "capture", "low")
	add(set.Connection != "reuse", "connection", "transport", "reuse")
	if set.Server != settings.Builtin {
		add(set.Endpoint == "server", "endpoint", "silence_wait", "client")
		return all
	}
	add(set.Transport != "ws", "transport", "transport", "ws")
	models := []string{"tiny", "base", "small"}
	add(true, "model", "converge", models[:max(0, slices.Index(models, set.Model))]...)
	add(set.Threads != 0, "threads", "converge", "0")
	add(set.Threads == 0, "threads", "converge", "1")
	return all
}

func shorterThan(limit time.Duration, values ...time.Duration) (texts []string) {
	for _, value := range values {
		if value < limit {
			texts = append(texts, value.String())
		}
	}
	return texts
}
