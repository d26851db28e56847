package live

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/capture"
	"captions/ledger"
	"captions/settings"
)

// An Update is what has just happened in a run, and how things stand.
type Update = ledger.Update

// A Caption is a partial or a final, as viewers are to see it.
type Caption = ledger.Caption

// Options describe one run. The zero value captions the default microphone with
// the built-in recognizer, until the context ends.
type Options struct {
	// Input is an audio or video file to play like a microphone, or "-" for Stdin.
	Input string
	// Stdin is the bytes of a file, or raw samples, as they come. Nil is os.Stdin.
	Stdin io.Reader
	// Source is the caller's own audio, in place of Input. The caller closes it.
	// capture.Piped makes one from samples that arrive in real time. A block
	// needs only its Samples; it then counts as complete when Read returns.
	Source capture.Source
	// Sources are several of those, heard at once like a repeated setting "device". Each is a speaker,
	// with a connection and a ledger of its own, and may end or fail while the others go on.
	Sources []NamedSource

	// Settings holds values by the name of their flag, such as "language": "en".
	Settings map[string]string
	// Config is what Settings are laid over. The zero value is the defaults;
	// settings.Load also reads the config file and the environment.
	Config settings.Set
	// Dialects are further protocols that the setting "dialect" may name.
	Dialects []asr.Dialect

	// The callbacks are called in order, on one goroutine, and never after the
	// run has returned. One that falls minutes behind holds up the run.
	//
	// OnCaption gets each partial and final as it comes, and OnUtterance each
	// final again, up to a second later, once its waits are known. OnUpdate gets
	// these and everything else; its first Update has the header, its last the end.
	OnCaption   func(Caption)
	OnUtterance func(ledger.Utterance)
	OnUpdate    func(Update)
	// Stages change the updates before the callbacks get them. The ledger keeps what was heard.
	Stages []Stage
	// OnLevel gets the level of each block, on the capture path of each input. It must not block.
	OnLevel func(capture.Level)

	// Control, if set, lets the caller pause the run and edit its captions.
	Control *Control
	// Stop ends the input when it is closed. Unlike the end of the context, it
	// lets the last words be recognized.
	Stop <-chan struct{}
	// Duration, if set, ends the input after that much audio.
	Duration time.Duration
	// Unpaced feeds Input or Source as fast as it is recognized. Then there are only finals, and no waits.
	Unpaced bool

	// Label is a name to keep with the run.
	Label string
	// Record keeps the audio beside the ledger. Discard keeps nothing in the archive.
	Record, Discard bool
	// Brief returns the summary with only the latest utterances, for a run that may last hours.
	Brief bool

	// Log is told of warnings and alarms, Progress of downloads, and Dump of
	// each frame on the wire. Their zero values are silent.
	Log            zerolog.Logger
	Progress, Dump io.Writer

	Replay  Replay
	Program Program

	// member is set in the options of one input among several.
	member *member
}

// Replay holds the options of a run that is repeated for comparison.
type Replay struct {
	// Embedded means that Input names a recording of package audio-fixtures, not a file.
	Embedded bool
	// From and To cut Input, Loop repeats it for that long, and LeadIn puts silence before it.
	From, To, Loop, LeadIn time.Duration
	// ViaDevice, if set, is the output that plays Input for the microphone to hear.
	ViaDevice *string
	// Reference holds the words really said, in order, on the run's audio clock:
	// after the cut and the lead-in, and once for each loop. Word waits then
	// count from their ends, whatever times the server gives.
	Reference []ledger.Word
	// Seed drives the emulated link.
	Seed uint64
	// Experiment is the ID of the experiment that the run belongs to.
	Experiment string
	// Warm says that an earlier run has exercised the server.
	Warm bool
}

// Program describes the caller.
type Program struct {
	// Command and Version go into the header. The command is "live" unless it is named.
	Command, Version string
	// Executable is the path of the captions program. The built-in recognizer
	// needs it for the transport "pipe", and uses a runtime bundled beside it.
	Executable string
}

// settings returns the one Set that the options come to.
func (o *Options) settings() (settings.Set, error) {
	if err := o.checkSources(); err != nil {
		return settings.Set{}, err
	}
	if o.Source != nil {
		format := o.Source.Info().Format
		switch {
		case o.Input != "":
			return settings.Set{}, errors.New("both Options.Input and Options.Source are set; give one")
		case format.Rate <= 0 || format.Channels <= 0:
			return settings.Set{}, errors.New("the Info of Options.Source has no rate or no channels; give its Format")
		}
	} else if o.Unpaced && o.Input == "" && len(o.Sources) == 0 {
		return settings.Set{}, errors.New("a microphone cannot be Unpaced; give Options.Input")
	}
	switch r := &o.Replay; {
	case min(o.Duration, r.From, r.To, r.Loop, r.LeadIn) < 0:
		return settings.Set{}, errors.New("a duration in Options is negative; give 0 to leave it unset")
	case o.Input == "" && (max(r.From, r.To, r.Loop, r.LeadIn) > 0 || r.ViaDevice != nil):
		return settings.Set{}, errors.New("only a file can be cut, looped, led in or played; give Options.Input")
	case o.Input == "" && o.Source == nil && len(o.Sources) == 0 && o.Stdin != nil:
		return settings.Set{}, errors.New(`Options.Stdin is set, but the microphone would be heard; make Input "-"`)
	}
	set, err := o.Config.Checked()
	if err != nil {
		return set, err
	}
	set = set.WithDialects(o.Dialects...)
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		if set, err = set.With(name, o.Settings[name]); err != nil {
			return set, err
		}
	}
	return set, nil
}
