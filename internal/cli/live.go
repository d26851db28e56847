package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"captions/capture"
	"captions/internal/launch"
	"captions/internal/report"
	"captions/internal/subtitle"
)

// demoFixture is what is captioned when there is nothing else.
const demoFixture = "a.wav"

// liveOptions are the flags of the commands that show captions.
type liveOptions struct {
	job     launch.Job
	format  *string
	outputs outputFlags
}

func (a *app) captionCommands() []*cobra.Command {
	return []*cobra.Command{a.liveCommand(), a.demoCommand(), a.transcribeCommand()}
}

func (a *app) addLiveFlags(cmd *cobra.Command) *liveOptions {
	o := &liveOptions{job: launch.Job{Command: cmd.Name()}, format: formatFlag(cmd, "text", "json")}
	cmd.Flags().StringVar(&o.job.Label, "label", "", "name to keep with the run")
	cmd.Flags().BoolVar(&o.job.Record, "record", false, "keep the audio beside the ledger, to replay later")
	durationFlag(cmd, &o.job.Duration, "duration", "stop after this long")
	o.outputs.addFiles(cmd, "keep the lines now on screen in this `file`, for OBS")
	o.outputs.addWeb(cmd)
	a.addRunFlags(cmd)
	return o
}

func (a *app) liveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "live", Short: "Caption the microphone, a file or stdin, and account for every wait",
		Example: "  captions live --device USB --language en\n  captions live --srt talk.srt --web\n  captions live --input talk.wav --format json",
	}
	o := a.addLiveFlags(cmd)
	input := cmd.Flags().String("input", "", "audio file to pace like a microphone, or - for stdin")
	orDemo := cmd.Flags().Bool("or-demo", false, "with no microphone, caption a built-in fixture")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *input != "" {
			if o.job.Fixture, err = a.findFixture(*input); err != nil {
				return err
			}
		}
		err = a.caption(cmd.Context(), o)
		if !errors.Is(err, capture.ErrNoDevice) || a.settings.Device != "" {
			return err
		}
		if !*orDemo {
			return fmt.Errorf("%w; 'captions demo' needs none", err)
		}
		a.log.Warn().Msg("no microphone was found; captioning the built-in fixture " + demoFixture + " instead")
		o.job.Fixture = &launch.Fixture{Path: demoFixture, Embedded: true}
		return a.caption(cmd.Context(), o)
	}
	return cmd
}

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Caption a built-in recording"}
	o := a.addLiveFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o.job.Fixture = &launch.Fixture{Path: demoFixture, Embedded: true}
		return a.caption(cmd.Context(), o)
	}
	return cmd
}

// findFixture is launch.FindFixture, and says when an embedded fixture stands in.
func (a *app) findFixture(path string) (*launch.Fixture, error) {
	fixture, err := launch.FindFixture(path)
	if err == nil && fixture.Embedded {
		a.log.Info().Msgf("there is no file %s here; using the built-in fixture of that name", path)
	}
	return fixture, err
}

// caption shows one run, then its summary.
func (a *app) caption(ctx context.Context, o *liveOptions) error {
	s, err := a.openShow(&o.outputs, o.job)
	if err != nil {
		return err
	}
	summaryOut := a.stderr
	s.feed.Still, s.job.Frugal = s.alone, s.web == nil
	switch {
	case *o.format == "json":
		s.attachStdout(subtitle.JSON{Out: a.stdout})
	case isTerminal(a.stdout):
		view := subtitle.NewTerminal(a.stdout, func() int { return columns(a.stdout) })
		if isTerminal(a.stderr) { // a pipe that blocks would freeze the view
			a.console.share(view.Above)
			defer a.console.share(nil)
		}
		s.attachStdout(view)
		summaryOut, s.feed.Still = a.stdout, false
	default:
		s.attachStdout(&subtitle.Finals{Out: a.stdout})
	}

	run, err := s.run(ctx, "listening to")
	if run != nil {
		fmt.Fprintln(summaryOut)
		// With nowhere to print it, the summary is still in the archive.
		if printErr := report.Summary(summaryOut, run); !errors.Is(printErr, syscall.EPIPE) {
			err = errors.Join(err, printErr)
		}
	}
	return err
}
