// Package transport carries messages to and from a server over a WebSocket,
// a streamed HTTP request or a child process's pipes. It times connecting, and
// can emulate a slower link. It does not know what the messages mean.
package transport

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"captions/internal/finetime"
)

// MaxMessage is the largest message that a client accepts.
const MaxMessage = 8 << 20

// A Kind is a way to carry messages.
type Kind string

// The transports.
const (
	WebSocket Kind = "ws"
	HTTP      Kind = "http"
	Pipe      Kind = "pipe"
)

// A Message is one text or binary frame.
type Message struct {
	Binary bool
	Data   []byte
}

// Text returns a text message.
func Text(s string) Message { return Message{Data: []byte(s)} }

// A Conn carries messages both ways. One goroutine may call Send and Ping
// while another calls Receive; any may call the rest.
type Conn interface {
	Send(Message) error
	// Ping asks the peer to echo payload. The echo reaches Target.OnPong
	// during a call to Receive.
	Ping(payload []byte) error
	// Receive returns a *CloseError when the peer closes in good order.
	Receive() (Message, error)
	// Goodbye tells the peer why the connection ends. It waits at most a second.
	Goodbye(code int, reason string)
	// Close unblocks every other call.
	Close() error
}

// Close codes, as in RFC 6455, on every transport.
const (
	CloseNormal      = 1000
	CloseGoingAway   = 1001
	CloseBadMessage  = 1003
	ClosePolicy      = 1008
	CloseTooBig      = 1009
	CloseServerError = 1011
	CloseTryLater    = 1013
)

const goodbyeTimeout = time.Second

// ErrTooBig is returned by Receive for a message beyond the limit.
var ErrTooBig = errors.New("message is larger than the limit")

// A CloseError is the peer's goodbye.
type CloseError struct {
	Code   int
	Reason string
}

func (e *CloseError) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("closed with code %d", e.Code)
	}
	return fmt.Sprintf("closed with code %d: %s", e.Code, e.Reason)
}

// A RefusedError is an HTTP answer in place of a connection.
type RefusedError struct {
	Status int
	Header http.Header
	// Body is the start of the answer.
	Body string
}

func (e *RefusedError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
	if e.Body != "" {
		text += ": " + e.Body
	}
	return text
}

// RetryAfter returns how long the server asks to be left alone, or 0.
func (e *RefusedError) RetryAfter() time.Duration {
	const longest = time.Hour
	value := e.Header.Get("Retry-After")
	seconds, _ := strconv.ParseFloat(value, 64)
	if at, err := http.ParseTime(value); err == nil {
		seconds = finetime.Until(at).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	return 0
}

// Temporary reports whether the same request may succeed later.
func (e *RefusedError) Temporary() bool {
	return e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Status >= 500
}
