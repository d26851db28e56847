package asr

import (
	"errors"
	"io/fs"
	"net/http"
	"os/exec"
	"regexp"

	"captions/transport"
)

// A ServerError is a server's own reason for giving up.
type ServerError struct {
	Reason string
	// Retry means that the same request may succeed later.
	Retry bool
	// Move means that nothing is wrong: the server is shutting down, and the client should connect again at once.
	Move bool
}

func (e *ServerError) Error() string { return "the server said: " + e.Reason }

// Fatal reports whether err is one of authentication or configuration, which
// neither reconnecting nor a fallback should hide.
func Fatal(err error) bool {
	if said, ok := errors.AsType[*ServerError](err); ok {
		return !said.Retry
	}
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok {
		return !refused.Temporary()
	}
	return errors.Is(err, transport.ErrTLS) || errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
}

var aboutKeys = regexp.MustCompile(`(?i)auth|api[_ ]key|token`)

// Unauthorized reports whether err is a server's refusal of the key.
func Unauthorized(err error) bool {
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok {
		return refused.Status == http.StatusUnauthorized || refused.Status == http.StatusForbidden
	}
	said, ok := errors.AsType[*ServerError](err)
	return ok && !said.Retry && aboutKeys.MatchString(said.Reason)
}

// scrubbed is an error whose text has lost its keys.
type scrubbed struct {
	text  string
	cause error
}

func (e scrubbed) Error() string { return e.text }
func (e scrubbed) Unwrap() error { return e.cause }
