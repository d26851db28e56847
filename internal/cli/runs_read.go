package cli

import (
	"cmp"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/archive"
	"captions/internal/report"
	"captions/internal/report/compare"
	"captions/internal/subtitle"
	"captions/ledger"
	"captions/settings"
)

func (a *app) runsShowCommand() *cobra.Command {
	cmd := a.subjectCommand("show ID|last|FILE", "Print a run's or an experiment's figures again", 1, 1)
	format := formatFlag(cmd, report.ExperimentFormats...)
	limits := budgetFlag(cmd)
	a.addDetailsFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		budgets, err := experiments.ParseBudgets(*limits)
		if err != nil {
			return usageError{err}
		}
		s, err := a.runs().Subject(args[0])
		if err != nil {
			return err
		}
		if s.Record == nil {
			return a.showRun(s.Path, *format, budgets)
		}
		result := experiments.Analyse(a.archive(), s.Record)
		if err := a.printResult(result, *format); err != nil {
			return err
		}
		return asGate(experiments.CheckResult(budgets, result))
	}
	return cmd
}

func (a *app) showRun(path, format string, budgets []experiments.Budget) error {
	run, err := a.runs().LoadTalk(path)
	switch {
	case err != nil:
		return err
	case format == "csv":
		err = a.runs().Export(a.stdout, archive.Subject{Path: path}, format)
	case format == "markdown":
		err = usagef("--format %s is for experiments; a run is shown as table, json or csv", format)
	case holdsTurns(&run.Header):
		err = a.showTurns(run, format)
	case format == "json":
		err = printJSON(a.stdout, run.Relabelled())
	default:
		err = a.printSummary(a.stdout, run)
	}
	for _, input := range run.Inputs() {
		err = cmp.Or(err, asGate(a.runs().Check(budgets, input)))
	}
	return err
}

func (a *app) runsCompareCommand() *cobra.Command {
	cmd := a.subjectCommand("compare A B",
		"Show what differs between two runs or experiments, and what changed from A to B", 2, 2)
	format := formatFlag(cmd, "table", "json")
	gate := cmd.Flags().Bool("fail-on-regression", false,
		"exit 3 if text is significantly later in B, or more is erased, stalled or uncaptioned; "+
			"with too few runs for a test, if a wait's median rose by over 75 ms and over 10%")
	a.addDetailsFlag(cmd)
	var tolerance time.Duration
	durationFlag(cmd, &tolerance, "tolerance", "rise in a wait that is no regression, in place of those limits")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		before, err := a.compareSide(args[0])
		if err != nil {
			return err
		}
		after, err := a.compareSide(args[1])
		if err != nil {
			return err
		}
		var given *time.Duration
		if cmd.Flags().Changed("tolerance") {
			given = &tolerance
		}
		result := compare.Sides(before, after, given)
		if *format == "json" {
			err = printJSON(a.stdout, result)
		} else {
			err = result.Write(a.stdout, a.details)
		}
		if err != nil || !*gate {
			return err
		}
		return asGate(result.Gate())
	}
	return cmd
}

func (a *app) compareSide(ref string) (compare.Side, error) {
	s, err := a.runs().Subject(ref)
	if err != nil {
		return compare.Side{}, err
	}
	if s.Record != nil {
		return compare.OfExperiment(experiments.Analyse(a.archive(), s.Record))
	}
	run, err := ledger.Load(s.Path)
	if err != nil {
		return compare.Side{}, err
	}
	for _, id := range run.Header.Others() {
		a.log.Info().Msgf("only the first input of %s is compared; give %s for another", run.Header.ID, id)
	}
	return compare.OfRun(run), nil
}

func (a *app) runsRulesCommand() *cobra.Command {
	cmd := a.subjectCommand("rules ID...", "Replay the fallback's rules over archived runs, and suggest thresholds", 1,
		math.MaxInt)
	format := formatFlag(cmd, "table", "json", "toml")
	a.addSettings(cmd, settings.GroupRecovery)
	for _, setting := range settings.Table {
		if flag := cmd.Flags().Lookup(setting.Name); flag != nil {
			flag.Hidden = setting.Name != "fallback-errors"
		}
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		audit, err := a.runs().AuditRules(a.settings.Policy(), args)
		if err != nil {
			return err
		}
		switch *format {
		case "json":
			return printJSON(a.stdout, audit)
		case "toml":
			_, err = io.WriteString(a.stdout, audit.TOML())
			return err
		}
		return audit.Write(a.stdout)
	}
	return cmd
}

var exportByExtension = map[string]string{
	".csv": "csv", ".json": "trace", ".trace": "trace", ".srt": "srt", ".vtt": "vtt", ".txt": "txt",
}

func (a *app) runsExportCommand() *cobra.Command {
	cmd := a.subjectCommand("export ID", "Write a row per utterance or word, a trace for Perfetto, or subtitles", 1, 1)
	format := formatFlag(cmd, "csv", "trace", "srt", "vtt", "txt", "words")
	offset := cmd.Flags().String("offset", "", "time to add to every cue, such as 12s or -2s (default: the run's own)")
	track := cmd.Flags().String("track", subtitle.Original,
		"subtitles of the original, a `language` of --translate, or both")
	output := cmd.Flags().StringP("output", "o", "-",
		"file to write, whose ending gives the format unless --format does; - is stdout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("format") {
			*format = a.impliedFormat(*output)
		}
		s, err := a.runs().Subject(args[0])
		if err != nil {
			return err
		}
		if slices.Contains(archive.DataFormats, *format) {
			if cmd.Flags().Changed("offset") {
				return usagef("--offset moves subtitles only; drop it, or give --format srt or vtt")
			}
			if cmd.Flags().Changed("track") {
				return usagef("--track chooses subtitles only; drop it, or give --format srt, vtt or txt")
			}
			write := func(w io.Writer) error { return a.runs().Export(w, s, *format) }
			return a.writeExport(*output, archive.Private, write)
		}
		if s.Record != nil {
			return usagef("subtitles come from one run; `captions runs list --experiment %s` shows this experiment's",
				s.Record.ID)
		}
		run, err := a.runs().LoadTalk(s.Path)
		if err != nil {
			return err
		}
		layout := subtitle.LayoutOf(&run.Header)
		if cmd.Flags().Changed("offset") {
			set, err := a.settings.With("offset", *offset)
			if err != nil {
				return usagef("%w", err)
			}
			layout.Offset = set.Offset
		}
		chosen, err := subtitle.FindTrack(*track, run.Header.Tracks)
		if err != nil {
			return usagef("--track: %w", err)
		}
		write := func(w io.Writer) error { return subtitle.TalkOf(run).Write(w, *format, chosen, layout) }
		return a.writeExport(*output, archive.Shared, write)
	}
	return cmd
}

// impliedFormat returns the format that a file's ending stands for, or else csv.
func (a *app) impliedFormat(path string) string {
	ending := strings.ToLower(filepath.Ext(path))
	format, known := exportByExtension[ending]
	if !known && ending != "" {
		endings := strings.Join(slices.Sorted(maps.Keys(exportByExtension)), " ")
		a.log.Warn().Msgf("no format has the ending %s, so %s will hold CSV; end it in one of %s, or give --format",
			ending, path, endings)
	}
	return cmp.Or(format, "csv")
}

// writeExport writes to stdout for "-", and never over a file that the archive keeps.
func (a *app) writeExport(path string, mode os.FileMode, write func(io.Writer) error) error {
	switch {
	case path == "-":
		return write(a.stdout)
	case a.runs().Irreplaceable(path):
		return usagef("%s holds a run, which writing there would destroy; give -o another name", path)
	}
	return archive.Replace(path, mode, write)
}
