// Package servers turns settings into recognizers that can be dialled, and
// starts the built-in one.
package servers

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/text/language"

	"captions/asr"
	"captions/capture"
	"captions/internal/engine"
	"captions/internal/pipeline"
	"captions/settings"
	"captions/transport"
)

// A Recognizer is a server, and the settings that it runs under.
type Recognizer struct {
	pipeline.Server
	// Settings has the named server's own filled in.
	Settings settings.Set
	// engine is set once it has been started in this process.
	engine *engine.Engine
}

// Builtin reports whether captions runs this server itself.
func (s *Recognizer) Builtin() bool { return s.Settings.Server == settings.Builtin }

// Primary returns the server that the settings choose. It contacts and starts nothing.
func Primary(set settings.Set) (*Recognizer, error) {
	s, err := configure(set, "CAPTIONS_KEY")
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	return s, nil
}

// Other is Primary for settings from Set.Only. CAPTIONS_KEY is not meant for it.
func Other(set settings.Set) (*Recognizer, error) {
	s, err := configure(set, "")
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	return s, nil
}

// Choose returns a run's servers: the primary, then the fallback if there is one.
func Choose(set settings.Set) ([]*Recognizer, error) {
	primary, err := Primary(set)
	if err != nil {
		return nil, err
	}
	if set.Fallback == "" {
		return []*Recognizer{primary}, nil
	}
	own, err := set.ForFallback()
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	fallback, err := Other(own)
	if err != nil {
		return nil, err
	}
	if fallback.Name == primary.Name {
		if fallback.Settings.Server == primary.Settings.Server {
			return nil, settings.Error{Err: errors.New("--fallback names the same server as --server; give another")}
		}
		fallback.Name += " (fallback)" // they differ only in a part that is never shown
	}
	return []*Recognizer{primary, fallback}, nil
}

func configure(set settings.Set, keyVariable string) (*Recognizer, error) {
	set, name, err := set.Primary()
	if err != nil {
		return nil, err
	}
	s := &Recognizer{Settings: set}
	s.Name, s.Region = name, set.Region
	if s.Dialect, err = set.ChosenDialect(); err != nil {
		return nil, err
	}
	s.Options = engine.StreamConfigOf(set)
	s.Options.Language, s.Options.Wait = withScript(set.Language), set.OnLag == "wait"
	s.Options.ClientEndpoint = s.Dialect.Batch || set.Endpoint == "client" && s.Dialect.CanForce
	s.Options.Speakers = set.Speakers.Server
	if set.Given("model") {
		s.Options.Model = set.Model
	}
	// A child process would have to load its model for every utterance.
	s.PerUtterance = set.Connection == "per-utterance" && set.Transport != "pipe"
	s.Target = transport.Target{Kind: transport.Kind(set.Transport), Link: set.Link(0)}
	if s.Own = s.Builtin(); s.Own {
		if s.Dialect.Name != asr.Builtin.Name {
			return nil, fmt.Errorf("--dialect %s needs a --server that speaks it", set.Dialect)
		}
		return s, engine.CheckLanguage(s.Options.Language)
	}
	s.Options.DefaultLanguage = !set.Given("language")
	if err := s.address(); err != nil {
		return nil, err
	}
	s.Options.Key, err = key(set, s.Target, keyVariable)
	return s, err
}

// address fills in the target of a server that the user named.
func (s *Recognizer) address() (err error) {
	set, t := s.Settings, &s.Target
	trust := transport.ClientTLS{CAFile: set.CA, CertFile: set.ClientCert, KeyFile: set.ClientKey, Insecure: set.Insecure}
	if t.Kind != transport.Pipe || set.TLS {
		if t.TLS, err = trust.Config(); err != nil {
			return err
		}
	}
	if t.Kind == transport.Pipe {
		if _, err := transport.ParseURL(set.Server); err == nil {
			return errors.New("with --transport pipe, --server is a command to run, not an address")
		}
		t.Command, err = splitCommand(set.Server, runtime.GOOS)
		if err != nil || len(t.Command) == 0 {
			return errors.New("with --transport pipe, --server is a command with balanced quotes")
		}
		return nil
	}
	if t.URL, err = transport.ParseURL(set.Server); err != nil {
		return err
	}
	t.Header = set.HTTPHeader()
	framed := s.Dialect.Name == asr.Builtin.Name || set.Dialect == settings.CustomDialect
	switch {
	case s.Dialect.Batch, framed && !set.Given("transport") && strings.HasPrefix(t.URL.Scheme, "http"):
		t.Kind = transport.HTTP
	case t.Kind == transport.HTTP && !framed:
		return fmt.Errorf("the %s dialect runs over a WebSocket only; drop --transport http", s.Dialect.Name)
	}
	if set.TLS && !t.Secure() {
		t.URL.Scheme += "s"
	}
	return nil
}

// withScript asks for Traditional Chinese where the user's locale uses it and the setting does not say.
func withScript(code string) string {
	locale, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), ".")
	script, _ := language.Make(locale).Script()
	if open := strings.ToLower(code); script.String() == "Hant" && (open == "auto" || open == "zh") {
		return open + "-Hant"
	}
	return code
}

// ChunkLength returns the audio per send that every server of the run accepts. 0 is one block.
func ChunkLength(requested time.Duration, source capture.Info, servers ...*Recognizer) time.Duration {
	block, length := BlockLength(source), requested
	for _, s := range servers {
		shortest, longest := s.Dialect.MinChunk, s.Dialect.MaxChunk
		if cmp.Or(length, block) < shortest {
			length = shortest
			if block > 0 && requested == 0 {
				length = (shortest + block - 1).Truncate(block) // whole blocks wait for no further callback
			}
		}
		if longest > 0 && cmp.Or(length, block) > longest {
			length = longest
		}
	}
	return length
}

// BlockLength returns the audio per callback, or 0 if it varies.
func BlockLength(source capture.Info) time.Duration {
	rate := max(1, source.Format.Rate) // a device that is missing has neither
	return (time.Duration(source.Blocksize) * time.Second / time.Duration(rate)).Round(time.Microsecond)
}
