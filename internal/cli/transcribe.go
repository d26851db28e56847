package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"captions/internal/input"
	"captions/internal/oserror"
	"captions/internal/report"
	"captions/internal/subtitle"
	"captions/ledger"
	"captions/live"
	"captions/settings"
)

func (a *app) transcribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "transcribe FILE", Short: "Write subtitles for a file, as fast as the recognizer allows", Args: cobra.ExactArgs(1),
		Long: "Write subtitles for an audio or video file, or - for stdin, as fast as the recognizer allows.\n" +
			"With no output file, or with --format, they go to stdout. Ctrl-C keeps what is done.",
		Example: "  captions transcribe talk.mp4 --srt talk.srt\n  captions transcribe talk.wav > talk.txt",
	}
	options := live.Options{Unpaced: true}
	var outputs outputFlags
	outputs.addFiles(cmd, "write the whole transcript to this `file`")
	format := formatFlag(cmd, subtitle.Text, subtitle.SRT, subtitle.VTT)
	cmd.Flags().StringVar(&options.Label, "label", "", "name to keep with the run")
	durationFlag(cmd, &options.Duration, "duration", "stop after this much audio")
	a.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.findInput(&options, args[0]); err != nil {
			return err
		}
		s, err := a.openShow(&outputs, a.runOptions(cmd.Name(), options))
		if err != nil {
			return err
		}
		if !s.alone && !cmd.Flags().Changed("format") {
			*format = ""
		}
		return s.transcribe(cmd.Context(), *format)
	}
	return cmd
}

// transcribe runs the show, and prints it in stdoutFormat unless that is empty.
func (s *show) transcribe(ctx context.Context, stdoutFormat string) error {
	stdout := &console{out: s.stdout}
	if isTerminal(s.stderr) {
		progress := subtitle.NewProgress(s.stderr, func() int { return columns(s.stderr) }, s.audioLength())
		s.feed.Attach(progress, func(error) {}) // there is nowhere left to say so
		s.console.share(progress.Above)
		defer s.console.share(nil)
		if isTerminal(s.stdout) {
			stdout.share(progress.Above)
		}
	}
	if s.track == subtitle.Both && len(s.tracks()) == 0 {
		s.track = "" // which need not wait for the end
	}
	printed := subtitle.NewStream(stdout, stdoutFormat, s.track)
	if stdoutFormat != "" {
		s.attachStdout(printed)
	}

	start := time.Now()
	run, err := s.run(ctx, "transcribing")
	switch {
	case s.unwatched.Err() != nil:
		return nil // the reader has had all it wants
	case run == nil, err != nil && !errors.Is(err, context.Canceled):
		return err
	}
	for _, file := range append(s.written, printed) {
		if err := file.Err(); err != nil && !oserror.PeerGone(err) {
			return fmt.Errorf("the subtitles are incomplete: %w; 'captions runs export %s' rebuilds them", err, run.Header.ID)
		}
	}
	const tenth = 100 * time.Millisecond
	if err != nil || run.Summary.Interrupted {
		var done time.Duration
		if n := len(run.Utterances); n > 0 {
			done = run.Utterances[n-1].Audio.End.Duration()
		}
		s.log.Warn().Msgf("stopped early; the subtitles of the first %v are kept", done.Round(tenth))
		return context.Canceled
	}
	for _, d := range run.Summary.Diagnoses {
		s.log.Warn().Msg(d.String())
	}
	if err := leftOut(run); err != nil {
		return err
	}
	s.log.Info().Int("utterances", run.Summary.Utterances).
		Msgf("transcribed %v of audio in %v", run.Summary.Audio.Duration().Round(tenth), time.Since(start).Round(tenth))
	return nil
}

// leftOut says how the subtitles fall short of the speech. A stretch without words
// among others that have them is only warned of, since it may be applause or music.
// So is a whole file without any, if our own recognizer, which has a better detector, heard all of it.
func leftOut(run *ledger.Run) error {
	s := &run.Summary
	const incomplete = "the subtitles are incomplete: "
	switch {
	case s.Lost > 0:
		return fmt.Errorf(incomplete+"%.1f s of audio was never recognized; run it again", max(s.Lost/1000, 0.1))
	case s.SkippedResults > 0:
		return fmt.Errorf(incomplete+"%d of the server's results never arrived; run it again", s.SkippedResults)
	case s.Utterances == 0 && s.UncaptionedSpeech > 0 && run.Header.Server != settings.Builtin:
		return fmt.Errorf(incomplete+"%.1f s of speech gave no text at all; check --language and --dialect",
			s.UncaptionedSpeech/1000)
	}
	if faults := report.Untranslated(s); faults != nil {
		return errors.New(incomplete + strings.Join(faults, " "))
	}
	return nil
}

// audioLength returns how much there is to transcribe, or 0 if that is unknown.
func (s *show) audioLength() time.Duration {
	fixture := input.Fixture{Path: s.options.Input, Embedded: s.options.Replay.Embedded}
	if info, err := os.Stat(fixture.Path); !fixture.Embedded && (err != nil || !info.Mode().IsRegular()) {
		return 0 // a pipe can be read only once
	}
	file, err := fixture.Open(input.FileConfig(s.settings))
	if err != nil {
		return 0 // the run will say why
	}
	defer file.Close()
	return min(file.Length(), cmp.Or(s.options.Duration, file.Length()))
}
