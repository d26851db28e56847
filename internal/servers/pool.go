package servers

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/settings"
	"captions/transport"
)

// A Host is the program that a built-in recognizer runs in.
type Host struct {
	Log zerolog.Logger
	// Progress shows downloads, and may be nil.
	Progress io.Writer
	// Executable is the captions program, or "" in a program that only imports it.
	Executable string
	// Repair replaces damaged files in the cache, which are otherwise an error.
	Repair bool
}

// EngineConfig returns the engine's share of the settings.
func (h Host) EngineConfig(set settings.Set) engine.Config {
	return engine.Config{
		Model: set.Model, PartialModel: set.PartialModel, Runtime: set.ONNXRuntime, Threads: set.Threads,
		Progress: h.Progress, Log: h.Log, Executable: h.Executable, Repair: h.Repair,
	}
}

// Verify names a damaged file, if the server or the fallback of the settings is built in and has one.
func (h Host) Verify(ctx context.Context, set settings.Set) error {
	chosen, _ := Choose(set) // a run says what is wrong with them
	for _, s := range chosen {
		if s.Builtin() {
			preset, _ := h.Pick(s.Settings)
			return engine.Verify(ctx, h.EngineConfig(s.Settings.WithPick(preset)))
		}
	}
	return nil
}

// A Pool keeps built-in recognizers loaded until it is closed. The zero value
// is ready, and its methods may be called concurrently.
type Pool struct {
	mu     sync.Mutex
	loaded map[poolKey]*builtin
	// picks holds --preset auto fixed, by --threads, whatever `captions setup` finds meanwhile.
	picks map[int]string
}

type poolKey struct {
	modelFlags string
	// child means that the engine runs in a child process, not in this one.
	child bool
}

// builtin is a recognizer on loopback, with and without TLS.
type builtin struct {
	token         string
	plain, secure string
	trust         *tls.Config
	// pemFile holds the certificate and key for a child process.
	pemFile string
	stop    func()
	// engine is nil if it runs in a child process.
	engine *engine.Engine
}

// Start points s at a built-in recognizer that is warm, unless s is another server.
func (p *Pool) Start(ctx context.Context, host Host, s *Recognizer) error {
	if !s.Builtin() {
		return nil
	}
	s.Settings = p.resolve(host, s.Settings)
	set, t := s.Settings, &s.Target
	child := t.Kind == transport.Pipe
	if child && host.Executable == "" {
		return settings.Error{Err: errors.New(
			"--transport pipe runs the captions program; give its path in Options.Program.Executable, or use another transport")}
	}
	if s.Options.FinalsOnly {
		set, _ = set.With("partial-model", settings.SameModel) // a valid value; there are no partials to load it for
	}
	flags := modelFlags(set)
	b, err := p.keep(poolKey{strings.Join(flags, "\x00"), child}, func() (*builtin, error) {
		return loadBuiltin(ctx, host.EngineConfig(set), child)
	})
	if err != nil {
		return err
	}
	s.Options.Key, s.engine = b.token, b.engine
	t.URL = &url.URL{Scheme: "ws", Host: b.plain}
	if set.TLS {
		t.URL, t.TLS = &url.URL{Scheme: "wss", Host: b.secure}, b.trust
	}
	if child {
		t.Command = append([]string{host.Executable, "serve", "--stdio", "--log-level=error"}, flags...)
		if set.TLS {
			t.Command = append(t.Command, "--tls-cert", b.pemFile)
		}
	}
	return nil
}

func (p *Pool) resolve(host Host, set settings.Set) settings.Set {
	if !set.AwaitsPick() {
		return set
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.picks == nil {
		p.picks = map[int]string{}
	}
	if p.picks[set.Threads] == "" {
		p.picks[set.Threads] = host.Resolve(set).PresetInEffect()
	}
	return set.WithPick(p.picks[set.Threads])
}

// modelFlags spells out all that a loaded engine depends on. A preset has acted already, on the others.
func modelFlags(set settings.Set) []string {
	var flags []string
	for _, setting := range settings.In(settings.GroupModel) {
		if setting.Name != "preset" {
			flags = append(flags, "--"+setting.Name+"="+set.Text(setting.Name))
		}
	}
	return flags
}

// keep returns what is loaded under a key, and loads that first if need be.
func (p *Pool) keep(key poolKey, load func() (*builtin, error)) (*builtin, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.loaded[key]; b != nil {
		return b, nil
	}
	b, err := load()
	if err != nil {
		return nil, err
	}
	if p.loaded == nil {
		p.loaded = map[poolKey]*builtin{}
	}
	p.loaded[key] = b
	return b, nil
}

func loadBuiltin(ctx context.Context, cfg engine.Config, child bool) (*builtin, error) {
	certificate, err := transport.NewThrowAway()
	if err != nil {
		return nil, err
	}
	serverTLS, clientTLS, err := certificate.Configs()
	if err != nil {
		return nil, err
	}
	b := &builtin{token: rand.Text(), trust: clientTLS}
	if child {
		return b, b.prepareChild(ctx, cfg, certificate)
	}
	return b, b.listen(ctx, cfg, serverTLS)
}

// prepareChild downloads here, where the user can see it, what the child will load.
func (b *builtin) prepareChild(ctx context.Context, cfg engine.Config, certificate transport.ThrowAway) error {
	if _, err := engine.Setup(ctx, cfg); err != nil {
		return err
	}
	f, err := os.CreateTemp("", "captions-*.pem")
	if err != nil {
		return err
	}
	b.pemFile, b.stop = f.Name(), func() { os.Remove(f.Name()) }
	_, err = f.Write(append(certificate.CertPEM, certificate.KeyPEM...))
	return errors.Join(err, f.Close())
}

func (b *builtin) listen(ctx context.Context, cfg engine.Config, secure *tls.Config) error {
	whisper, err := engine.Load(ctx, cfg)
	if err != nil {
		return err
	}
	b.engine = whisper
	// The token keeps out other users of this machine.
	s := &server.Server{Recognizer: server.Builtin{Engine: whisper}, Token: b.token, MaxClients: 256, Log: cfg.Log}
	serving, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	b.stop = func() {
		cancel()
		running.Wait()
		whisper.Close()
	}
	for _, address := range []*string{&b.plain, &b.secure} {
		listener, err := transport.Listen("127.0.0.1:0")
		if err != nil {
			b.stop()
			return err
		}
		*address = listener.Addr().String()
		if address == &b.secure {
			listener = tls.NewListener(listener, secure)
		}
		running.Go(func() {
			if err := s.Serve(serving, listener); err != nil {
				cfg.Log.Error().Err(err).Msg("the built-in server stopped")
			}
		})
	}
	return nil
}

// Close stops the built-in recognizers.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.loaded {
		b.stop()
	}
	p.loaded = nil
}
