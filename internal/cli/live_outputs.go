package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"captions/capture"
	"captions/internal/oserror"
	"captions/internal/subtitle"
	"captions/internal/until"
	"captions/ledger"
	"captions/live"
)

// unpacedDrain is how long a transcription may go on once it is stopped.
const unpacedDrain = 2 * time.Second

// outputFlags name the outputs other than stdout.
type outputFlags struct {
	srt, vtt, text string
	// track is that of stdout.
	track  string
	relays relayFlags
	webFlags
}

// An outputFile is a file that a flag names.
type outputFile struct{ flag, path, format, track string }

func (o *outputFlags) addFiles(cmd *cobra.Command, textHelp string) {
	cmd.Flags().StringVar(&o.srt, "srt", "", "write SubRip subtitles to this `file`")
	cmd.Flags().StringVar(&o.vtt, "vtt", "", "write WebVTT subtitles to this `file`")
	cmd.Flags().StringVar(&o.text, "text", "", textHelp)
	cmd.Flags().StringVar(&o.track, "track", subtitle.Both,
		"what stdout shows with --translate: original, a `language` of it, or both")
}

// tracks returns the languages that a run is translated into.
func (a *app) tracks() []string { return a.settings.Translation.Tracks() }

// named returns the files that the flags name, each followed by those of the other tracks.
func (o *outputFlags) named(tracks []string) (files []outputFile) {
	for _, f := range []outputFile{
		{"--srt", o.srt, subtitle.SRT, ""}, {"--vtt", o.vtt, subtitle.VTT, ""}, {"--text", o.text, subtitle.Text, ""},
	} {
		if f.path == "" {
			continue
		}
		files = append(files, f)
		if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
			continue // nothing belongs beside a pipe or a device
		}
		for _, track := range tracks {
			flag := fmt.Sprintf("%s (its track %s)", f.flag, track)
			files = append(files, outputFile{flag, subtitle.TrackPath(f.path, track), f.format, track})
		}
	}
	return files
}

// files returns the files to write, once sure that none is the input or another of them.
func (o *outputFlags) files(run *live.Options, tracks []string) ([]outputFile, error) {
	var files []outputFile
	for _, f := range o.named(tracks) {
		switch {
		case strings.HasPrefix(f.path, "-"):
			return nil, usagef("%s needs the name of a file, not %s", f.flag, f.path)
		case run.Input != "" && !run.Replay.Embedded && sameFile(f.path, run.Input):
			return nil, usagef("%s %s is the input; give the subtitles another name", f.flag, f.path)
		case run.Config.Glossary != "" && sameFile(f.path, run.Config.Glossary):
			return nil, usagef("%s %s is the glossary; give the subtitles another name", f.flag, f.path)
		}
		for _, other := range files {
			if sameFile(f.path, other.path) {
				return nil, usagef("%s and %s both name %s; give each a file of its own", other.flag, f.flag, f.path)
			}
		}
		files = append(files, f)
	}
	return files, nil
}

// sameFile reports whether two paths lead to one file, which need not exist yet.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	dirA, dirB := filepath.Dir(a), filepath.Dir(b)
	return filepath.Base(a) == filepath.Base(b) && (dirA == dirB || dirA != a && sameFile(dirA, dirB))
}

// A show is one run and its outputs.
type show struct {
	*app
	options live.Options
	feed    subtitle.Feed
	// track is that of stdout, which may be subtitle.Both.
	track string
	// alone means that stdout is the only output.
	alone bool
	// written holds the outputs that are meant to have the whole run.
	written []*subtitle.File
	webShow
	// unwatched ends when no output is left.
	unwatched context.Context
	giveUp    context.CancelFunc
}

// openShow checks the outputs that the flags name, so that a mistake shows before anyone speaks.
func (a *app) openShow(o *outputFlags, options live.Options) (*show, error) {
	files, err := o.files(&options, a.tracks())
	if err != nil {
		return nil, err
	}
	relays, err := a.openRelays(o)
	if err != nil {
		return nil, err
	}
	options.Brief = true
	s := &show{app: a, options: options, alone: len(files)+len(relays) == 0 && o.web == ""}
	if s.track, err = subtitle.FindTrack(o.track, a.tracks()); err != nil {
		return nil, usagef("--track: %w", err)
	}
	s.feed.Layout = subtitle.Layout{
		Columns: a.settings.Columns, Lines: a.settings.Lines,
		MinDisplay: a.settings.MinDisplay, Offset: a.settings.Offset,
	}
	s.feed.Wait, s.feed.Paced = options.Unpaced, !options.Unpaced && (o.web != "" || o.text != "")
	s.unwatched, s.giveUp = context.WithCancel(context.Background())
	for _, f := range files {
		if err := s.attachFile(f); err != nil {
			s.feed.Close()
			return nil, fmt.Errorf("%w; name another file", err)
		}
	}
	for _, r := range relays {
		s.feed.Attach(r, s.warnAbout("to "+r.Name()))
	}
	if o.web != "" {
		if err := s.attachWeb(&o.webFlags); err != nil {
			s.feed.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *show) attachFile(f outputFile) error {
	if err := s.openFile(f); err != nil {
		return fmt.Errorf("cannot write %s %s: %w", f.flag, f.path, err)
	}
	return nil
}

func (s *show) openFile(f outputFile) error {
	warn := func(text string) { s.log.Warn().Msg(text) }
	if f.format == subtitle.Text && !s.options.Unpaced {
		current, err := subtitle.NewCurrent(f.path, f.track, warn)
		if err == nil {
			s.feed.Attach(current, s.warnAbout(f.path))
		}
		return err
	}
	file, err := subtitle.NewFile(f.path, f.format, f.track, warn)
	if err == nil {
		s.written = append(s.written, file)
		s.feed.Attach(file, s.warnAbout(f.path))
	}
	return err
}

func (s *show) attachStdout(output subtitle.Output) {
	s.feed.Attach(output, func(err error) {
		switch {
		case oserror.DiskFull(err), errors.Is(err, subtitle.ErrStalled):
			s.warnAbout("stdout")(err)
		case s.alone:
			s.giveUp()
			s.log.Warn().Msg("stdout was closed, and there is no other output; stopping")
		default:
			s.log.Warn().Msg("stdout was closed; the other outputs go on")
		}
	})
}

func (s *show) warnAbout(output string) func(error) {
	return func(err error) {
		if failure, ok := errors.AsType[*os.PathError](err); ok {
			err = failure.Err
		}
		s.log.Warn().Msgf("cannot write %s: %v; captions go on, and it is tried again with each one", output, err)
	}
}

// run captions, and returns once the outputs have all of it.
func (s *show) run(ctx context.Context, doing string) (*ledger.Run, error) {
	// With a listener for this signal, a write to a closed stdout fails instead of ending the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupted, release := s.interrupts("finishing the last words")
	defer release()
	stop, cancel := until.Closed(s.unwatched, interrupted)
	defer cancel()
	if s.options.Unpaced {
		// A file is read far ahead of the recognizer, and will still be there to try again.
		var abandon context.CancelFunc
		ctx, abandon = context.WithCancel(ctx)
		defer abandon()
		context.AfterFunc(stop, func() { time.AfterFunc(unpacedDrain, abandon) })
	}

	s.options.Stop = stop.Done()
	s.options.OnLevel = func(level capture.Level) { s.feed.Level(level.Peak) }
	s.options.OnUpdate = s.feed.Add
	s.feed.Attach(announcer(func(h *ledger.Header) {
		heard := cmp.Or(h.Input.Name, h.Input.Kind)
		if h.Talk != nil {
			heard = strings.Join(h.Talk.Names(), ", ")
		}
		s.log.Info().Msgf("%s %s; the ledger and transcript are kept in %s", doing, heard, s.archive().Path(h.ID))
	}), func(error) {})

	run, err := s.client.Run(ctx, s.options)
	s.feed.Close()
	return run, errors.Join(err, s.closeWeb())
}

// An announcer is an output that is told only of the run's start.
type announcer func(*ledger.Header)

func (a announcer) Show(u *subtitle.Update) error {
	if u.Event.Header != nil {
		a(u.Event.Header)
	}
	return nil
}
