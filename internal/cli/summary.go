package cli

import (
	"io"

	"github.com/spf13/cobra"

	"captions/internal/report"
	"captions/ledger"
)

// addDetailsFlag is for each command that prints waits.
func (a *app) addDetailsFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.details, "details", false, "show every part of every wait")
}

func (a *app) printSummary(w io.Writer, run *ledger.Run) error {
	switch several := len(run.Others) > 0; {
	case several && a.details:
		return report.FullTalkSummary(w, run)
	case several:
		return report.TalkSummary(w, run)
	case a.details:
		return report.FullSummary(w, run)
	}
	return report.Summary(w, run)
}
