package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"captions/internal/finetime"
)

// sendBuffer is about two seconds of audio. A larger socket buffer would hide
// a backlog from the client's own queue.
const sendBuffer = 64 << 10

// keepAlive finds a dead peer within five seconds on a connection that is only waiting.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second, Count: 3}

// A Target says where and how to connect.
type Target struct {
	Kind Kind
	// URL has the scheme ws, wss, http or https; only whether it is secure matters.
	URL          *url.URL
	Header       http.Header
	Subprotocols []string
	// Command is the child process of a Pipe.
	Command []string
	// TLS verifies the server; nil means the system's roots. A Pipe uses TLS only if it is set.
	TLS  *tls.Config
	Link Link
	// DialContext replaces the network, and any proxy.
	DialContext func(ctx context.Context, network, address string) (net.Conn, error)
	// OnPong is given the payload of each answered ping.
	OnPong func(payload []byte)
	// OnAnswer is given the header with which a server accepts a WebSocket.
	OnAnswer func(http.Header)
}

// Secure reports whether the connection will use TLS.
func (t Target) Secure() bool {
	if t.Kind == Pipe {
		return t.TLS != nil
	}
	return t.URL != nil && (t.URL.Scheme == "wss" || t.URL.Scheme == "https")
}

// Loopback reports whether the server is on this machine.
func (t Target) Loopback() bool {
	return t.Kind == Pipe || t.URL != nil && IsLoopback(t.URL.Hostname())
}

// IsLoopback reports whether host names this machine, without asking DNS.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// String names the server without any credentials.
func (t Target) String() string {
	if t.empty() {
		return "no server"
	}
	if t.Kind == Pipe {
		return "pipe:" + t.Command[0]
	}
	return Redact(t.address(t.Kind))
}

var errEmptyTarget = errors.New("the target names no server; set its URL, or the Command of a Pipe")

func (t Target) empty() bool {
	if t.Kind == Pipe {
		return len(t.Command) == 0
	}
	return t.URL == nil
}

// address returns the URL with the scheme that the given transport uses.
func (t Target) address(kind Kind) *url.URL {
	u := *t.URL
	u.Scheme = "ws"
	if kind == HTTP {
		u.Scheme = "http"
	}
	if t.Secure() {
		u.Scheme += "s"
	}
	return &u
}

// header returns the request's header, with the URL's credentials moved into it.
func (t Target) header() http.Header {
	request := http.Request{Header: http.Header{}}
	if t.Header != nil {
		request.Header = t.Header.Clone()
	}
	if user := t.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request.Header
}

// Timing holds how long each step of connecting took. A step that did not
// happen is nil.
type Timing struct {
	DNS, TCP, TLS, Upgrade *time.Duration
}

// Dial connects. ctx bounds connecting only.
func Dial(ctx context.Context, t Target) (Conn, Timing, error) {
	if t.empty() {
		return nil, Timing{}, errEmptyTarget
	}
	ctx, watch := Trace(ctx)
	dial := dialWebSocket
	switch t.Kind {
	case HTTP:
		dial = dialHTTP
	case Pipe:
		dial = dialPipe
	}
	conn, err := dial(ctx, t)
	if err != nil {
		return nil, Timing{}, ExplainTLS(err)
	}
	watch.lap(&watch.timing.Upgrade)
	return conn, watch.Timing(), nil
}

// Client returns an HTTP/1.1 client with the target's link, TLS and proxy. It
// follows no redirect: audio goes only to the server that the user named.
func (t Target) Client() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: t.proxy, DialContext: t.dialLink, TLSClientConfig: t.TLS.Clone(), DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// NewRequest returns a POST to the target, with its header.
func (t Target) NewRequest(ctx context.Context, body io.Reader) (*http.Request, error) {
	if t.URL == nil {
		return nil, errEmptyTarget
	}
	u := t.address(HTTP)
	u.User = nil
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), body)
	if err != nil {
		return nil, WithoutURL(err)
	}
	request.Header = t.header()
	return request, nil
}

func (t Target) proxy(r *http.Request) (*url.URL, error) {
	if t.DialContext != nil {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

// dialLink opens a TCP connection over the emulated link.
func (t Target) dialLink(ctx context.Context, network, address string) (net.Conn, error) {
	dial := t.DialContext
	if dial == nil {
		dial = (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext
	}
	conn, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(sendBuffer) // only a hint
	}
	select {
	case <-time.After(t.Link.Delay): // the handshake is one round trip
	case <-ctx.Done():
		conn.Close()
		return nil, ctx.Err()
	}
	if watch, ok := ctx.Value(stopwatchKey{}).(*Stopwatch); ok {
		watch.lap(&watch.timing.TCP)
	}
	return t.Link.Wrap(conn), nil
}

// A Stopwatch times the steps of making one connection.
type Stopwatch struct {
	mu     sync.Mutex
	last   time.Time
	timing Timing
}

type stopwatchKey struct{}

// Trace returns a context that times any connection made under it.
func Trace(ctx context.Context) (context.Context, *Stopwatch) {
	w := &Stopwatch{last: finetime.Now()}
	return httptrace.WithClientTrace(context.WithValue(ctx, stopwatchKey{}, w), &httptrace.ClientTrace{
		DNSDone:          func(httptrace.DNSDoneInfo) { w.lap(&w.timing.DNS) },
		TLSHandshakeDone: func(tls.ConnectionState, error) { w.lap(&w.timing.TLS) },
	}), w
}

func (w *Stopwatch) lap(step **time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := finetime.Now()
	*step, w.last = new(now.Sub(w.last)), now
}

// Timing returns the steps that have finished.
func (w *Stopwatch) Timing() Timing {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.timing
}

// Refusal reads and closes an answer that is not the one wanted.
func Refusal(response *http.Response) *RefusedError {
	refusal := &RefusedError{Status: response.StatusCode, Header: response.Header}
	if response.Body != nil {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 512)) // the status says enough without it
		refusal.Body = strings.TrimSpace(string(body))
	}
	if reason := response.Header.Get("Dg-Error"); !strings.Contains(refusal.Body, reason) { // Deepgram's place for it
		refusal.Body = strings.TrimSpace(fmt.Sprintf("%.512s %s", reason, refusal.Body))
	}
	return refusal
}

// ParseURL checks a server's address. Its errors never quote the address, which may hold a key.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err == nil && u.Host != "" {
		switch u.Scheme {
		case "ws", "wss", "http", "https":
			return u, nil
		}
	}
	return nil, errors.New("the address must look like ws://HOST:PORT, or start with wss://, http:// or https://")
}
