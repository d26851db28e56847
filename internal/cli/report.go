package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"captions/experiments"
	"captions/internal/archive"
	"captions/internal/plain"
	"captions/internal/report/page"
	"captions/internal/voice/turnlog"
	"captions/ledger"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := a.subjectCommand("report ID", "Write a run or an experiment as one self-contained HTML file", 1, 1)
	output := cmd.Flags().StringP("output", "o", "", "file to write (default: ID.html); - is stdout")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s, err := a.runs().Subject(args[0])
		if err != nil {
			return err
		}
		path := cmp.Or(*output, s.Name()+".html")
		write := func(w io.Writer) error { return a.writeReport(w, s) }
		if err := a.writeExport(path, archive.Private, write); err != nil {
			return err
		}
		if path != "-" {
			fmt.Fprintln(a.stdout, plain.Line(path))
		}
		entry, _ := ledger.Peek(s.Path) // an experiment has none
		for _, id := range entry.Header.Others() {
			a.log.Info().Msgf("this is the talk's first input; `captions report %s` shows another", id)
		}
		if a.runs().HasExperiment(entry.Header.Experiment) {
			a.log.Info().Msgf("this is one run of an experiment; `captions report %s` shows it all",
				entry.Header.Experiment)
		}
		return nil
	}
	return cmd
}

func (a *app) writeReport(w io.Writer, s archive.Subject) (err error) {
	buffered := bufio.NewWriter(w)
	entry, _ := ledger.Peek(s.Path) // whoever reads it next says what is wrong with it
	switch {
	case holdsTurns(&entry.Header):
		err = turnlog.RunPage(buffered, s.Path)
	case s.Record == nil:
		err = page.Run(buffered, s.Path)
	case s.Record.Command == experiments.TurnsCommand:
		err = turnlog.OfResult(experiments.Analyse(a.archive(), s.Record)).Page(buffered)
	default:
		err = page.Experiment(buffered, a.archive(), s.Record)
	}
	return cmp.Or(err, buffered.Flush())
}
