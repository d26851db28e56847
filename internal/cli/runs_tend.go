package cli

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"captions/internal/archive"
	"captions/internal/report"
)

func (a *app) runsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List runs or experiments, the newest last", Args: cobra.NoArgs,
	}
	var filter archive.Filter
	var since moment
	flags := cmd.Flags()
	format := formatFlag(cmd, "table", "json")
	ofExperiments := flags.Bool("experiments", false, "list experiments in place of runs")
	flags.StringVar(&filter.Label, "label", "", "only those with this in their label")
	flags.StringVar(&filter.Command, "command", "", "only those made by this command, such as live or replay")
	flags.StringVar(&filter.Server, "server", "", "only those with this in their server's name or address")
	flags.StringVar(&filter.Fixture, "fixture", "", "only those with this in their fixture's path")
	flags.StringVar(&filter.Experiment, "experiment", "", "only those of this experiment")
	flags.Var(&since, "since", "only those started since a date, or within an age such as 12h or 7d")
	flags.UintVar(&filter.Limit, "limit", 0, "only the newest so many")
	cmd.RunE = func(*cobra.Command, []string) error {
		if slices.Contains([]string{"last", archive.LastExperiment}, strings.ToLower(filter.Experiment)) {
			record, err := a.runs().Store().Find("last")
			if err != nil {
				return err
			}
			filter.Experiment = record.ID
		}
		filter.Since = since.Time
		list := a.runs().ListRuns
		if *ofExperiments {
			list = a.runs().ListExperiments
		}
		listing, err := list(filter)
		switch {
		case err != nil:
			return err
		case *format == "json":
			return printJSON(a.stdout, listing.Items)
		case len(listing.Rows) == 0:
			a.log.Info().Msgf("no such %s in %s", listing.Noun, a.archive().Dir)
			return nil
		}
		return report.FittedTable(a.stdout, listing.Header, listing.Rows, 5, 2, 3, 4)
	}
	return cmd
}

func (a *app) runsRemoveCommand() *cobra.Command {
	cmd := a.subjectCommand("rm ID...", "Delete runs with their recordings, or experiments with their runs", 1,
		math.MaxInt)
	dryRun := cmd.Flags().Bool("dry-run", false, "only say what would be deleted")
	force := cmd.Flags().Bool("force", false, "delete a run even though an experiment needs it")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.runs().Delete(a.stdout, args, *force, *dryRun)
	}
	return cmd
}

func (a *app) runsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune", Short: "Delete old runs and experiments", Args: cobra.NoArgs,
		Long: "Delete old runs with their recordings, and old experiments with their runs. With both limits, only\n" +
			"what is past both goes. Whatever is still running stays, and so does a damaged file.",
	}
	var before moment
	cmd.Flags().Var(&before, "older-than", "delete what ended before a date, or longer ago than an age such as 30d")
	keep := cmd.Flags().Uint("keep", 0, "keep the newest so many; an experiment counts as one")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say what would be deleted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if before.text == "" && !cmd.Flags().Changed("keep") {
			return usagef("say what to prune, as in --older-than 30d or --keep 100; --dry-run shows what would go")
		}
		return a.runs().Prune(a.stdout, before.Time, *keep, *dryRun)
	}
	return cmd
}

// A moment is a flag that takes a date, or an age counted back from now.
type moment struct {
	time.Time
	text string
}

var wholeDays = regexp.MustCompile(`^(\d{1,5})([dw])$`)

func (m *moment) String() string { return m.text }
func (m *moment) Type() string   { return "age|date" }

func (m *moment) Set(text string) error {
	m.text = text
	layouts := []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, time.RFC3339}
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			m.Time = at
			return nil
		}
	}
	age := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if found := wholeDays.FindStringSubmatch(age); found != nil {
		count, _ := strconv.Atoi(found[1]) // five digits at most
		m.Time = time.Now().AddDate(0, 0, -count*map[string]int{"d": 1, "w": 7}[found[2]])
		return nil
	}
	length, err := time.ParseDuration(age)
	if err != nil || length < 0 {
		return errors.New("give an age such as 90m, 12h, 7d or 4w, or a date as YYYY-MM-DD")
	}
	m.Time = time.Now().Add(-length)
	return nil
}
