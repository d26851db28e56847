package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/internal/servers"
	"captions/internal/until"
	"captions/settings"
	"captions/transport"
)

const shortestDrain = 2 * time.Second

type serveOptions struct {
	listen, tokenFile            string
	stdio, tls                   bool
	cert, key, clientCA, certOut string
	hosted                       *hostedRoutes
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer the built-in recognizer to other clients", Args: cobra.NoArgs,
		Long: "Offer the built-in recognizer over WebSocket and streamed HTTP, or over stdin and stdout.\n" +
			"The same port answers OpenAI's and Deepgram's clients; see docs/apis.md.\n" +
			"The speech settings are defaults: each client sends its own.",
	}
	var o serveOptions
	s := &server.Server{
		MaxBacklog: server.DefaultMaxBacklog, Drain: server.DefaultDrain, ClientLevel: zerolog.InfoLevel,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "127.0.0.1:7340", "address to listen on; beyond loopback it needs a token")
	flags.BoolVar(&o.stdio, "stdio", false, "serve one client on stdin and stdout")
	flags.StringVar(&o.tokenFile, "token-file", "", "file with the token that clients must give (default: $CAPTIONS_TOKEN)")
	flags.StringArrayVar(&s.Origins, "allow-origin", nil, "web origin that may connect, such as https://example.org; may be repeated")
	flags.BoolVar(&o.tls, "tls", false, "use TLS with a throw-away certificate")
	flags.StringVar(&o.certOut, "tls-cert-out", "", "where to write the throw-away certificate for clients' --ca (default: a temporary file)")
	flags.StringVar(&o.cert, "tls-cert", "", "use TLS with this PEM certificate")
	flags.StringVar(&o.key, "tls-key", "", "its PEM key, unless it is in the same file")
	flags.StringVar(&o.clientCA, "client-ca", "", "require client certificates signed by these PEM certificates")
	flags.IntVar(&s.MaxClients, "max-clients", server.DefaultMaxClients, "most clients at once")
	flags.Float64Var(&s.MaxLoad, "max-load", server.DefaultMaxLoad,
		"share of the decoder that live streams may need, as measured; 0 admits by --max-clients alone")
	flags.IntVar(&s.MaxMessage, "max-message", server.DefaultMaxMessage, "largest message, in bytes")
	durationFlag(cmd, &s.MaxBacklog, "max-backlog", "most audio that may wait for one client")
	durationFlag(cmd, &s.Drain, "drain-timeout", "longest time from SIGTERM to exit, while clients finish a phrase")
	flags.StringVar(&s.Name, "name", "", "what clients' ledgers call this server (default: its host name and port)")
	o.hosted = addHostedRoutes(cmd, s)
	a.addSettings(cmd, settings.GroupModel, settings.GroupSpeech)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), s, o) }
	return cmd
}

func (a *app) serve(ctx context.Context, s *server.Server, o serveOptions) error {
	host, err := o.check(s)
	if err != nil {
		return usageError{err}
	}
	set := a.settings
	if err := engine.CheckLanguage(set.Language); err != nil {
		return usageError{err}
	}
	secure, cleanUp, err := a.serverTLS(o, host)
	if err != nil {
		return err
	}
	defer cleanUp()

	stop, release := a.interrupts(fmt.Sprintf("shutting down within %v, as the clients move", s.Drain))
	defer release()
	ctx, cancel := until.Closed(ctx, stop)
	defer cancel()
	whisper, err := engine.Load(ctx, a.host().EngineConfig(a.host().Resolve(set)))
	if err != nil {
		return err
	}
	defer whisper.Close()
	s.Recognizer, s.Log = server.Builtin{Engine: whisper}, a.log
	s.Defaults = engine.StreamConfigOf(set)
	if o.stdio {
		return s.ServeConn(ctx, transport.AcceptPipe(a.stdin, keepOpen{a.stdout}, secure, s.MessageLimit()))
	}

	if err := o.hosted.Use(ctx, whisper, o.hosted.translateModel); err != nil {
		return err
	}
	if err := whisper.Calibrate(ctx); err != nil {
		return err
	}
	s.Meter = whisper

	// Only now, so that a port that answers has a warm model behind it.
	listener, err := transport.Listen(o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	hostname, _ := os.Hostname()                              // the port alone is a name too
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a listener's address has one
	s.Name = cmp.Or(s.Name, hostname+":"+port)
	scheme := "ws"
	if secure != nil {
		listener, scheme = tls.NewListener(listener, secure), "wss"
	}
	a.log.Info().Str("model", whisper.Info().Model).Str("name", s.Name).Int("capacity", s.Capacity()).
		Msgf("listening on %s://%s", scheme, listener.Addr())
	return s.Serve(ctx, listener)
}

// check reads the token, and returns the host to listen on.
func (o *serveOptions) check(s *server.Server) (host string, err error) {
	if s.MaxClients < 1 || s.MaxMessage < 1024 || s.MaxBacklog <= 0 {
		return "", usagef("give --max-clients of 1 or more, --max-message of 1024 or more, and a --max-backlog above 0")
	}
	if !(s.MaxLoad >= 0) {
		return "", usagef("give --max-load as a share such as 0.8, or 0 to admit by --max-clients alone")
	}
	if s.Drain < shortestDrain {
		return "", usagef("--drain-timeout %v leaves no time to tell the clients; give %v or more",
			s.Drain, shortestDrain)
	}
	s.Token = strings.TrimSpace(os.Getenv("CAPTIONS_TOKEN"))
	if o.tokenFile != "" {
		if s.Token, err = servers.ReadKey(o.tokenFile); err != nil {
			return "", err
		}
	}
	host, port, err := net.SplitHostPort(o.listen)
	if err != nil {
		return "", fmt.Errorf("--listen %q is not HOST:PORT; try 127.0.0.1:7340", o.listen)
	}
	if host == "" {
		host = "127.0.0.1"
		o.listen = net.JoinHostPort(host, port)
	}
	if !o.stdio && s.Token == "" && !transport.IsLoopback(host) {
		return "", fmt.Errorf("--listen %s is beyond loopback, so it needs a token; set CAPTIONS_TOKEN or give --token-file", o.listen)
	}
	return host, nil
}

// serverTLS returns nil when no flag asks for TLS.
func (a *app) serverTLS(o serveOptions, host string) (config *tls.Config, cleanUp func(), err error) {
	cleanUp = func() {}
	switch {
	case o.cert != "":
		var certificate tls.Certificate
		certificate, err = transport.ReadCertificate(o.cert, o.key)
		config = &tls.Config{Certificates: []tls.Certificate{certificate}}
	case o.tls || o.certOut != "" || o.clientCA != "":
		config, cleanUp, err = a.throwAwayTLS(o.certOut, host)
	}
	if err == nil && o.clientCA != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = transport.ReadRoots(o.clientCA)
	}
	return config, cleanUp, err
}

func (a *app) throwAwayTLS(certOut, host string) (config *tls.Config, cleanUp func(), err error) {
	hostname, _ := os.Hostname() // the other names still work without it
	certificate, err := transport.NewThrowAway(host, hostname)
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() {}
	if certOut == "" {
		f, err := os.CreateTemp("", "captions-*.pem")
		if err != nil {
			return nil, nil, err
		}
		f.Close()
		certOut, cleanUp = f.Name(), func() { os.Remove(f.Name()) }
	}
	if err := os.WriteFile(certOut, certificate.CertPEM, 0o644); err != nil {
		return nil, nil, err
	}
	a.log.Info().Msg("clients can verify this server with --ca " + certOut)
	config, _, err = certificate.Configs()
	return config, cleanUp, err
}

// keepOpen leaves stdout to the process's exit.
type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }
