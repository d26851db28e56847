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
	format      *string
	saveReplies string
}

func addConversationFlags(cmd *cobra.Command) *conversationOptions {
	o := &conversationOptions{job: setup.Job{Command: "turns " + cmd.Name()}, format: formatFlag(cmd, "table", "json")}
	flags := cmd.Flags()
	flags.StringVar(&o.job.Label, "label", "", "name to keep with the run")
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
	o := addConversationFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := setup.Check(a.settings); err != nil {
			return usageError{err}
		}
		finish, err := a.prepareConversation(o)
		if err != nil {
			return err
		}
		o.job.Settings = a.settings
		log, err := setup.Run(cmd.Context(), &a.pool, o.job)
		if err = cmp.Or(err, finish()); err != nil && len(log.Turns) == 0 {
			return err
		}
		return cmp.Or(err, a.printTurns(turnlog.Summarize(nil, log), *o.format))
	}
	return cmd
}

// prepareConversation gives the job its Ctrl-C, its log and its recording, until finish is called.
func (a *app) prepareConversation(o *conversationOptions) (finish func() error, err error) {
	if o.job.Turns < 0 {
		return nil, usagef("--turns cannot be negative")
	}
	saved := func() error { return nil }
	if o.saveReplies != "" {
		if o.job.OnPlayed, saved, err = saveReplies(o.saveReplies); err != nil {
			return nil, err
		}
	}
	stop, release := a.interrupts("stopping, to print what is finished")
	o.job.Host, o.job.Version = a.host(), buildVersion()
	o.job.Stop, o.job.OnEvent = stop, a.logConversation
	return func() error {
		release()
		return saved()
	}, nil
}

// saveReplies writes each reply with a second of silence after it.
func saveReplies(path string) (add func(pcm []float32, rate int), finish func() error, err error) {
	wav, err := capture.CreateWAV(path)
	if err != nil {
		return nil, nil, fmt.Errorf("--save-replies: %w", err)
	}
	var pos time.Duration
	var failed error
	add = func(pcm []float32, rate int) {
		pcm = capture.NewResampler(rate, capture.Rate).Process(append(pcm, make([]float32, rate)...))
		failed = cmp.Or(failed, wav.Write(pos, pcm))
		pos += time.Duration(len(pcm)) * time.Second / capture.Rate
	}
	return add, func() error { return cmp.Or(failed, wav.Close()) }, nil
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
			a.log.Info().Msgf("%s: %q was answered after %s ms: %q", t.Path, t.Heard, report.Millis(t.Figure(ledger.TurnFirstAudible)), t.Said)
		}
	}
}
