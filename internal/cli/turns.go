package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"captions/internal/voice/turnlog"
	"captions/ledger"
	"captions/settings"
)

// shownBadLines keeps the wrong file from filling the screen.
const shownBadLines = 50

func (a *app) turnsCommand() *cobra.Command {
	turns := &cobra.Command{
		Use: "turns", Short: "Measure voice turns, from the end of speech to the spoken reply", RunE: needsSubcommand,
	}
	turns.AddCommand(a.turnsReportCommand(), a.turnsReplayCommand(), a.turnsLiveCommand(), a.turnsBudgetCommand())
	return turns
}

func (a *app) turnsReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report FILE|ID|last|-…", Short: "Summarize logs of turns, ours or another program's",
		Args: cobra.MinimumNArgs(1),
		Long: "Summarize logs of turns, and replay the fallback rules over them. A log has one JSON object a line, " +
			"with path,\nerr, and in epoch seconds input_end_ts, upstream_first_ts, first_audible_ts and play_end_ts;\n" +
			"a cascade (tts_fallback) adds text_done_ts, tts_req_ts and tts_first_packet_ts.",
	}
	format := formatFlag(cmd, "table", "json")
	addSettingsIf(cmd, func(name string) bool { return name == "fallback-errors" }, settings.GroupRecovery)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.reportTurns(new(a.settings.Policy()), args, *format)
	}
	return cmd
}

func (a *app) reportTurns(policy *settings.Policy, names []string, format string) error {
	var logs []*turnlog.Log
	for _, name := range names {
		log, err := a.readTurns(name)
		if err != nil {
			return err
		}
		logs = append(logs, log)
	}
	summary := turnlog.Summarize(policy, logs...)
	for i, bad := range summary.BadLines {
		if i == shownBadLines {
			a.log.Warn().Msgf("%d more lines were skipped; --format json lists them all", len(summary.BadLines)-i)
			break
		}
		a.log.Warn().Msgf("%s: line %d is skipped: %s", bad.File, bad.Line, bad.Reason)
	}
	if len(summary.Paths) == 0 && len(summary.BadLines) > 0 {
		return fmt.Errorf("no line is a turn; line %d: %s", summary.BadLines[0].Line, summary.BadLines[0].Reason)
	} else if len(summary.Paths) == 0 {
		return errors.New("the log is empty, or is a run without turns; 'captions turns report --help' describes a log")
	}
	return a.printTurns(summary, format)
}

func (a *app) readTurns(name string) (*turnlog.Log, error) {
	if name == "-" {
		return turnlog.Read(a.stdin, "stdin")
	}
	f, err := os.Open(name)
	if errors.Is(err, os.ErrNotExist) {
		if path, notRun := a.archive().Find(name); notRun == nil {
			f, err = os.Open(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give a log file, or the ID of a run", err)
	}
	defer f.Close()
	return turnlog.Read(f, name)
}

func (a *app) printTurns(summary *turnlog.Summary, format string) error {
	if format == "json" {
		return printJSON(a.stdout, summary)
	}
	return summary.Document().Write(a.stdout, false)
}

// holdsTurns reports whether 'captions turns' made a run.
func holdsTurns(h *ledger.Header) bool { return strings.HasPrefix(h.Command, "turns ") }

// showTurns prints what the run printed, after its recognizer's own waits if it has any.
func (a *app) showTurns(run *ledger.Run, format string) error {
	if format == "json" {
		return printJSON(a.stdout, struct {
			*ledger.Run
			Turns *turnlog.Summary `json:"turns"`
		}{run, turnlog.OfRuns(run)})
	}
	if len(run.Utterances) > 0 || len(run.Turns) == 0 {
		if err := a.printSummary(a.stdout, run); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout)
	}
	return a.printTurns(turnlog.OfRuns(run), format)
}

// addSettingsIf gives cmd those settings of the groups that it has a use for.
func addSettingsIf(cmd *cobra.Command, wanted func(name string) bool, groups ...settings.Group) {
	all := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	addSettingFlags(all, groups...)
	all.VisitAll(func(flag *pflag.Flag) {
		if wanted(flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
}
