package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"captions/internal/report"
	"captions/internal/voice/endpointing"
	"captions/ledger"
	"captions/settings"
)

func (a *app) turnsBudgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "budget", Short: "Show what speech-to-speech's endpointing settings make a turn wait for",
		Args:    cobra.NoArgs,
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
		return budgetTables(budget).Write(a.stdout, false)
	}
	return cmd
}

func budgetTables(b endpointing.Budget) *report.Document {
	var given, waits [][]string
	format := endpointing.Format
	for _, s := range b.Settings {
		given = append(given, []string{s.Name, s.Meaning, format(s.Requested), format(s.Effective)})
	}
	for _, w := range b.Branches {
		waits = append(waits, []string{w.Name, format(&w.Silence), format(w.RecognitionHold), format(w.ReplyHold)})
	}
	d := &report.Document{}
	d.Heading("Settings, in ms; - is no limit")
	d.Table([]string{"setting", "meaning", "requested", "in effect"}, given, 2)
	d.Heading("Waits, in ms")
	d.Table([]string{"branch", "silence", "recognition held", "reply held"}, waits, 1)
	d.Heading("A pause takes one branch. Both holds count from the end of the silence, and the server works during " +
		"the reply's. So these figures do not add up to a latency; 'captions turns replay' measures that.")
	return d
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
