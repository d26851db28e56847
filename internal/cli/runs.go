package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"captions/internal/archive"
)

const aboutIDs = "\n\nAn ID names a run or an experiment, and any part that fits one only will do. " +
	"'last' is the newest\nrun, and '" + archive.LastExperiment + "' the newest experiment. A ledger may also be named by its file."

func (a *app) archiveCommands() []*cobra.Command {
	runs := &cobra.Command{
		Use: "runs", Short: "List, show, compare, export and remove archived runs", RunE: needsSubcommand,
	}
	runs.AddCommand(a.runsListCommand(), a.runsShowCommand(), a.runsCompareCommand(), a.runsExportCommand(),
		a.runsRulesCommand(), a.runsRemoveCommand(), a.runsPruneCommand())
	return []*cobra.Command{runs, a.reportCommand()}
}

// subjectCommand returns a command whose arguments name from least to most runs or experiments.
func (a *app) subjectCommand(use, short string, least, most int) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Long: short + "." + aboutIDs,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most {
				return usagef("usage: %s; `captions runs list` shows the IDs", cmd.UseLine())
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			// Cobra parses the flags for a completion, but runs no hook on them.
			if len(args) >= most || a.prepare(cmd, args) != nil {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeIDs(prefix), cobra.ShellCompDirectiveKeepOrder
		},
	}
}

// completeIDs offers the newest first. Where none fits, the shell offers files.
func (a *app) completeIDs(prefix string) []string {
	ids, _ := a.archive().IDs() // a completion has nowhere to complain
	records, _, _ := a.runs().Store().List()
	for _, record := range records {
		ids = append(ids, cobra.CompletionWithDesc(record.ID, "experiment"))
	}
	slices.Sort(ids)
	ids = append(ids, archive.LastExperiment, "last")
	slices.Reverse(ids)
	return slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) })
}

func (a *app) runs() archive.Archive { return archive.Archive{Archive: a.archive(), Log: a.log} }

func asGate(broken error) error {
	if broken == nil {
		return nil
	}
	return gateError{broken}
}
