package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"captions/capture"
	"captions/internal/input"
	"captions/internal/oserror"
	"captions/internal/subtitle"
	"captions/live"
)

// demoFixture is what is captioned when there is nothing else.
const demoFixture = "a.wav"

// liveOptions are the flags of the commands that show captions.
type liveOptions struct {
	run     live.Options
	format  *string
	outputs outputFlags
}

func (a *app) captionCommands() []*cobra.Command {
	return []*cobra.Command{a.liveCommand(), a.demoCommand(), a.transcribeCommand(), a.alignCommand()}
}

func (a *app) addLiveFlags(cmd *cobra.Command) *liveOptions {
	o := &liveOptions{format: formatFlag(cmd, "text", "json")}
	cmd.Flags().StringVar(&o.run.Label, "label", "", "name to keep with the run")
	cmd.Flags().BoolVar(&o.run.Record, "record", false, "keep the audio beside the ledger, to replay later")
	durationFlag(cmd, &o.run.Duration, "duration", "stop after this long")
	o.outputs.addFiles(cmd, "keep the lines now on screen in this `file`, for OBS")
	o.outputs.addWeb(cmd)
	o.outputs.relays.add(cmd)
	a.addDetailsFlag(cmd)
	a.addRunFlags(cmd)
	return o
}

// listenFlags are all the flags of live, which doctor takes too.
type listenFlags struct {
	*liveOptions
	path   string
	orDemo bool
}

func (a *app) addListenFlags(cmd *cobra.Command) *listenFlags {
	o := &listenFlags{liveOptions: a.addLiveFlags(cmd)}
	cmd.Flags().StringVar(&o.path, "input", "", "audio file to pace like a microphone, or - for stdin")
	cmd.Flags().BoolVar(&o.orDemo, "or-demo", false, "with no microphone, caption a built-in fixture")
	return o
}

func (a *app) liveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "live", Short: "Caption the microphone, a file or stdin, and account for every wait",
		Example: "  captions live --device USB --language en\n  captions live --srt talk.srt --web\n  captions live --input talk.wav --format json",
	}
	o := a.addListenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.path != "" {
			if err := a.findInput(&o.run, o.path); err != nil {
				return err
			}
		}
		err := a.caption(cmd, o.liveOptions)
		if !errors.Is(err, capture.ErrNoDevice) || a.settings.Device != "" {
			return err
		}
		if !o.orDemo {
			return fmt.Errorf("%w; 'captions demo' needs none", err)
		}
		a.log.Warn().Msg("no microphone was found; captioning the built-in fixture " + demoFixture + " instead")
		o.run.Input, o.run.Replay.Embedded = demoFixture, true
		return a.caption(cmd, o.liveOptions)
	}
	return cmd
}

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Caption a built-in recording"}
	o := a.addLiveFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o.run.Input, o.run.Replay.Embedded = demoFixture, true
		return a.caption(cmd, o)
	}
	return cmd
}

// findFixture is input.FindFixture, and says when an embedded fixture stands in.
func (a *app) findFixture(path string) (*input.Fixture, error) {
	fixture, err := input.FindFixture(path)
	if err == nil && fixture.Embedded {
		a.log.Info().Msgf("there is no file %s here; using the built-in fixture of that name", path)
	}
	return fixture, err
}

// findInput makes the named fixture the input of o.
func (a *app) findInput(o *live.Options, path string) error {
	fixture, err := a.findFixture(path)
	if err == nil {
		o.Input, o.Replay.Embedded = fixture.Path, fixture.Embedded
	}
	return err
}

// caption shows one run, then its summary.
func (a *app) caption(cmd *cobra.Command, o *liveOptions) error {
	s, err := a.openShow(&o.outputs, a.runOptions(cmd.Name(), o.run))
	if err != nil {
		return err
	}
	summaryOut := a.stderr
	switch {
	case *o.format == "json":
		s.attachStdout(subtitle.JSON{Out: a.stdout})
	case isTerminal(a.stdout):
		view := subtitle.NewTerminal(a.stdout, func() int { return columns(a.stdout) }, s.track)
		if isTerminal(a.stderr) { // a pipe that blocks would freeze the view
			a.console.share(view.Above)
			defer a.console.share(nil)
		}
		s.attachStdout(view)
		s.attachKeys(view)
		defer s.keyboard.release()
		summaryOut = a.stdout
	default:
		s.attachStdout(&subtitle.Finals{Out: a.stdout, Track: s.track})
	}

	run, err := s.run(cmd.Context(), "listening to")
	if run != nil {
		fmt.Fprintln(summaryOut)
		// With nowhere to print it, the summary is still in the archive.
		if printErr := a.printSummary(summaryOut, run); !oserror.PeerGone(printErr) {
			err = errors.Join(err, printErr)
		}
	}
	return err
}
