package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"captions/internal/voice/endpointing"
	"captions/internal/voice/turnlog"
	"captions/ledger"
	"captions/settings"
)

func (a *app) turnsBudgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "budget", Short: "Show what speech-to-speech's endpointing settings make a turn wait for", Args: cobra.NoArgs,
		Example: "  captions turns budget --min_silence_ms 300 --speculative_reopen_ms 400 --no_smart_turn",
	}
	format, flags, requested := formatFlag(cmd, "table", "json"), cmd.Flags(), endpointing.Defaults()
	// The server spells its arguments with underscores.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	for _, argument := range requested.Arguments() {
		flags.Var((*millisValue)(argument.Value), argument.Name, argument.Meaning)
	}
	flags.BoolVar(&requested.SmartTurn, "smart_turn", true, "a model judges whether the turn is complete")
	off := flags.Bool("no_smart_turn", false, "the same as --smart-turn=false")
	cmd.RunE = func(*cobra.Command, []string) error {
		requested.SmartTurn = requested.SmartTurn && !*off
		if err := requested.Check(); err != nil {
			return usageError{err}
		}
		budget := requested.Budget()
		if *format == "json" {
			return printJSON(a.stdout, budget)
		}
		return turnlog.Print(a.stdout, budgetTables(budget), []string{
			"A pause takes one branch. Both holds count from the end of the silence, and the server works during the reply's. " +
				"So these figures do not add up to a latency; 'captions turns replay' measures that.",
		})
	}
	return cmd
}

func budgetTables(b endpointing.Budget) []turnlog.Table {
	given := turnlog.Table{Title: "Settings, in ms; - is no limit", Header: []string{"setting", "meaning", "requested", "in effect"}, TextColumns: 2}
	for _, s := range b.Settings {
		given.Rows = append(given.Rows, []string{s.Name, s.Meaning, endpointing.Format(s.Requested), endpointing.Format(s.Effective)})
	}
	waits := turnlog.Table{Title: "Waits, in ms", Header: []string{"branch", "silence", "recognition held", "reply held"}, TextColumns: 1}
	for _, w := range b.Branches {
		waits.Rows = append(waits.Rows, []string{w.Name, endpointing.Format(&w.Silence), endpointing.Format(w.RecognitionHold), endpointing.Format(w.ReplyHold)})
	}
	return []turnlog.Table{given, waits}
}

// millisValue is a number of milliseconds, or a duration with its unit.
type millisValue float64

func (m *millisValue) String() string { return endpointing.Format((*float64)(m)) }
func (m *millisValue) Type() string   { return "ms" }

func (m *millisValue) Set(text string) error {
	if value, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(value) {
		*m = millisValue(value)
		return nil
	}
	d, err := settings.ParseDuration(text)
	if err != nil {
		return errors.New("give milliseconds, such as 800")
	}
	*m = millisValue(ledger.ToMicros(d).Millis())
	return nil
}
