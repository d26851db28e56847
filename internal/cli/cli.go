// Package cli is the command line: it parses arguments, calls the other
// packages, and chooses the exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"captions/capture"
	"captions/internal/plain"
	"captions/internal/record"
	"captions/internal/servers"
	"captions/ledger"
	"captions/live"
	"captions/settings"
)

// Exit codes.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitGate        = 3
	exitInterrupted = 130
)

// version is set by the Makefile.
var version string

// A usageError is a mistake in the command line or the config file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A gateError is a budget that was broken, or a regression.
type gateError struct{ error }

// app is what every command has to work with.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	console        *console

	configPath string
	dumpWire   bool
	details    bool

	// These are ready once a command runs.
	settings settings.Set
	log      zerolog.Logger
	// ready means that the arguments were accepted.
	ready bool
	// client runs captions, and pool serves the commands that reach a recognizer themselves.
	client live.Client
	pool   servers.Pool
	// keyboard is set while keys may have changed the terminal's mode.
	keyboard *keyboard
}

// Main runs one command and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	capture.GuardPortAudio()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, console: &console{out: stderr}}
	root := a.rootCommand()
	root.SetArgs(withDefaultCommand(root, args))
	err := root.Execute()
	a.client.Close()
	a.pool.Close()
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(stderr, "captions:", strings.TrimSpace(plain.Line(line)))
	}
	switch {
	case errors.As(err, new(gateError)):
		return exitGate
	case !a.ready, errors.As(err, new(usageError)), errors.As(err, new(settings.Error)):
		return exitUsage
	}
	return exitFailure
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "captions",
		Short: "Live subtitles, with a ledger of why they are slow",
		Long: "Live subtitles, with a ledger that splits every wait into capture, transport and recognition.\n" +
			"Without a command, captions runs 'live'.",
		Version:       buildVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: a.prepare,
		Args:              needsSubcommand, RunE: needsSubcommand,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	groupFlagsInHelp(root)
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "config file (default: captions/config.toml in the user's config folder)")
	addSettingFlags(root.PersistentFlags(), settings.GroupGeneral)

	root.AddCommand(a.captionCommands()...)
	root.AddCommand(a.experimentCommands()...)
	root.AddCommand(a.archiveCommands()...)
	root.AddCommand(a.turnsCommand(), a.doctorCommand(), a.probeCommand())
	root.AddCommand(a.serveCommand(), a.setupCommand(), a.devicesCommand(), a.settingsCommand())
	return root
}

// withDefaultCommand makes plain `captions`, with or without flags, mean `captions live`.
func withDefaultCommand(root *cobra.Command, args []string) []string {
	if len(args) > 0 && (!strings.HasPrefix(args[0], "-") || args[0] == "-h" || args[0] == "--help" || args[0] == "--version" || args[0] == "-v") {
		return args
	}
	if found, _, err := root.Find(args); err == nil && found != root {
		return args
	}
	return append([]string{"live"}, args...)
}

// prepare layers flags over the environment over the config file.
func (a *app) prepare(cmd *cobra.Command, _ []string) (err error) {
	if a.settings, err = settings.Load(a.configPath); err != nil {
		return err
	}
	if a.settings, err = withFlags(a.settings, cmd.Flags()); err != nil {
		return err
	}
	if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return err
	}
	if cmd.Flags().Lookup("model") != nil { // it would slow the commands that only read ledgers
		collectSooner()
	}
	a.log = newLogger(a.console, a.settings.LogLevel)
	a.ready = true
	return nil
}

// host describes this program to a built-in recognizer.
func (a *app) host() servers.Host {
	executable, _ := os.Executable() // without it, what needs it says so
	return servers.Host{Log: a.log, Progress: a.stderr, Executable: executable}
}

// runOptions returns o with the settings and the streams of a command.
func (a *app) runOptions(command string, o live.Options) live.Options {
	host := a.host()
	o.Config, o.Log, o.Progress = a.settings, host.Log, host.Progress
	if o.Input == "-" {
		o.Stdin = a.stdin
	}
	o.Program = live.Program{Command: command, Version: buildVersion(), Executable: host.Executable}
	if a.dumpWire {
		o.Dump = a.console
	}
	return o
}

func (a *app) archive() ledger.Archive { return record.Archive(a.settings) }

// interrupts returns a channel that the first Ctrl-C closes, after saying what
// happens next. The second quits at once. Until release, logging never waits.
func (a *app) interrupts(next string) (stop <-chan struct{}, release func()) {
	signals, first, done := make(chan os.Signal, 2), make(chan struct{}), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	a.console.detach()
	go func() {
		for count := 0; ; count++ {
			select {
			case <-signals:
			case <-done:
				return
			}
			if count > 0 {
				a.keyboard.release()
				os.Exit(exitInterrupted)
			}
			a.log.Info().Msg(next + "; Ctrl-C again quits at once")
			close(first)
		}
	}()
	return first, func() {
		a.console.attach()
		signal.Stop(signals)
		close(done)
	}
}

// collectSooner suits a heap that is mostly a recognizer's working memory. That has no
// pointers for the collector to follow, and by default as much garbage would pile up beside it.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
