package launch

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net/url"
	"os"
	"strconv"
	"sync"

	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/internal/settings"
	"captions/transport"
)

type engineKey struct {
	model, partialModel, runtime string
	threads                      int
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
}

// EngineConfig returns the engine's share of the settings.
func (l *Launcher) EngineConfig(set settings.Set) engine.Config {
	return engine.Config{
		Model: set.Model, PartialModel: set.PartialModel, Runtime: set.ONNXRuntime, Threads: set.Threads,
		Progress: l.Progress, Log: l.Log,
	}
}

// startBuiltin points s at a built-in recognizer that is warm.
func (l *Launcher) startBuiltin(ctx context.Context, s *Server) error {
	set, t := s.Settings, &s.Target
	b, err := l.builtin(ctx, set)
	if err != nil {
		return err
	}
	s.Options.Key = b.token
	t.URL = &url.URL{Scheme: "ws", Host: b.plain}
	if set.TLS {
		t.URL, t.TLS = &url.URL{Scheme: "wss", Host: b.secure}, b.trust
	}
	if t.Kind != transport.Pipe {
		return nil
	}
	self, err := os.Executable()
	t.Command = []string{
		self, "serve", "--stdio", "--model", set.Model, "--partial-model", set.Text("partial-model"),
		"--threads", strconv.Itoa(set.Threads), "--onnxruntime", set.ONNXRuntime, "--log-level", "error",
	}
	if set.TLS {
		t.Command = append(t.Command, "--tls-cert", b.pemFile)
	}
	return err
}

func (l *Launcher) builtin(ctx context.Context, set settings.Set) (*builtin, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := engineKey{set.Model, set.PartialModel, set.ONNXRuntime, set.Threads, set.Transport == "pipe"}
	if b := l.builtins[key]; b != nil {
		return b, nil
	}
	certificate, err := transport.NewThrowAway()
	if err != nil {
		return nil, err
	}
	serverTLS, clientTLS, err := certificate.Configs()
	if err != nil {
		return nil, err
	}
	b := &builtin{token: rand.Text(), trust: clientTLS}
	if key.child {
		err = b.prepareChild(ctx, l.EngineConfig(set), certificate)
	} else {
		err = b.listen(ctx, l.EngineConfig(set), serverTLS)
	}
	if err != nil {
		return nil, err
	}
	if l.builtins == nil {
		l.builtins = map[engineKey]*builtin{}
	}
	l.builtins[key] = b
	return b, nil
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
		if *address = listener.Addr().String(); address == &b.secure {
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
func (l *Launcher) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.builtins {
		b.stop()
	}
	l.builtins = nil
}
