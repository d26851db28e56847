package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"captions/capture"
	"captions/internal/report"
	"captions/internal/voice/setup"
	"captions/internal/voice/turnlog"
	"captions/ledger"
)

// conversationOptions are the flags that 'turns live' and 'turns replay' share.
type conversationOptions struct {
	job         setup.Job
	saveReplies string
}

func addConversationFlags(cmd *cobra.Command) *conversationOptions {
	o := &conversationOptions{job: setup.Job{Command: "turns " + cmd.Name()}}
	flags := cmd.Flags()
	flags.IntVar(&o.job.Turns, "turns", 0, "end a run after this many turns")
	flags.StringVar(&o.saveReplies, "save-replies", "", "write the replies, as they were played, to this WAV file")
	addSettingsIf(cmd, func(name string) bool { return !slices.Contains(setup.Unused, name) }, setup.Groups...)
	return o
}

func (a *app) turnsLiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "live", Short: "Talk through the microphone, and time each reply", Args: cobra.NoArgs,
		Example: "  captions turns live --path realtime --realtime-server ws://127.0.0.1:8765",
	}
	o, format := addConversationFlags(cmd), formatFlag(cmd, "table", "json")
	cmd.Flags().StringVar(&o.job.Label, "label", "", "name to keep with the run")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := setup.Check(a.settings); err != nil {
			return usageError{err}
		}
		finish, err := a.prepareConversation(o)
		if err != nil {
			return err
		}
		stop, release := a.interrupts("stopping, to print what is finished")
		o.job.Settings, o.job.Stop, o.job.OnEvent = a.settings, stop, a.logConversation
		log, err := setup.Run(cmd.Context(), &a.pool, o.job)
		release()
		err = cmp.Or(err, finish())
		if err != nil && len(log.Turns) == 0 {
			return err
		}
		return cmp.Or(err, a.printTurns(turnlog.Summarize(nil, log), *format))
	}
	return cmd
}

// prepareConversation makes the job save its replies, each with a second of silence after it, until finish is called.
func (a *app) prepareConversation(o *conversationOptions) (finish func() error, err error) {
	if o.job.Turns < 0 {
		return nil, usagef("--turns cannot be negative")
	}
	o.job.Host, o.job.Version = a.host(), buildVersion()
	if o.saveReplies == "" {
		return func() error { return nil }, nil
	}
	wav, err := capture.CreateWAV(o.saveReplies)
	if err != nil {
		return nil, fmt.Errorf("--save-replies: %w", err)
	}
	var pos time.Duration
	var failed error
	o.job.OnPlayed = func(pcm []float32, rate int) {
		pcm = capture.NewResampler(rate, capture.Rate).Process(append(pcm, make([]float32, rate)...))
		failed = cmp.Or(failed, wav.Write(pos, pcm))
		pos += time.Duration(len(pcm)) * time.Second / capture.Rate
	}
	return func() error { return cmp.Or(failed, wav.Close()) }, nil
}

func (a *app) logConversation(e ledger.Event) {
	switch e.Type {
	case ledger.TypeHeader:
		if e.Header.Input.Kind == "microphone" {
			a.log.Info().Msgf("listening on %s; Ctrl-C ends run %s", e.Header.Input.Name, e.Header.ID)
		}
	case ledger.TypeNote, ledger.TypeDisconnect:
		if e.Note.Kind != ledger.NoteLanguage && e.Note.Kind != ledger.NoteFatal {
			a.log.Warn().Msg(e.Note.Text)
		}
	case ledger.TypeSwitch:
		a.log.Warn().Str("trigger", e.Switch.Trigger).Msgf("switching from %s to %s", e.Switch.From, e.Switch.To)
	case ledger.TypeTurn:
		t := e.Turn
		if reason := t.Invalid(); reason != "" {
			a.log.Warn().Msgf("%s: %q is left out: %s", t.Path, t.Heard, reason)
		} else {
			a.log.Info().Msgf("%s: %q was answered after %s ms: %q", t.Path, t.Heard,
				report.Millis(t.Figure(ledger.TurnFirstAudible)), t.Said)
		}
	}
}
