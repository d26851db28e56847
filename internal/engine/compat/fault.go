package compat

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"captions/internal/deepgramapi"
	"captions/internal/engine/server"
	"captions/internal/realtimeapi"
	"captions/transport"
)

// A fault is something to tell the client. Its text may quote the client, so only its code is logged.
type fault struct {
	status      int
	code, param string
	text        string
	// closeCode is how it ends a WebSocket.
	closeCode int
}

func (f *fault) Error() string { return strings.ReplaceAll(f.code, "_", " ") }

func invalid(param, format string, args ...any) *fault {
	return &fault{http.StatusBadRequest, "invalid_value", param, fmt.Sprintf(format, args...), transport.ClosePolicy}
}

func undecodable(text string) *fault {
	return &fault{http.StatusBadRequest, "undecodable_audio", "file", text, transport.ClosePolicy}
}

func serverFault(text string) *fault {
	return &fault{http.StatusInternalServerError, "server_error", "", text, transport.CloseServerError}
}

var shuttingDown = &fault{
	http.StatusServiceUnavailable, "server_shutting_down", "", "the server is shutting down; try again",
	transport.CloseGoingAway,
}

// cutShort ends a stream whose last speech was not decoded in time. With shuttingDown, nothing is missing.
var cutShort = &fault{
	http.StatusServiceUnavailable, "speech_not_decoded", "",
	"the server shut down before it had decoded all the audio; send again what came after the last text",
	transport.CloseGoingAway,
}

// noEffect is the warning for an option that the recognizer does not have.
func noEffect(name string) string { return fmt.Sprintf("%+.64q has no effect on this server", name) }

// unusedParameters warns of a query's parameters, on a route that takes its options elsewhere.
func unusedParameters(r *http.Request, used ...string) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
		if name != "token" && name != "model" && !slices.Contains(used, name) && len(warnings) < maxFields {
			warnings = append(warnings, "in the URL, "+noEffect(name))
		}
	}
	return warnings
}

// told is an error that the client has had already.
type told struct{ reason error }

func (t told) Error() string { return t.reason.Error() }

type (
	// A handler that returns a fault has not begun its reply.
	handler     = func(*server.Client, http.ResponseWriter, *http.Request) error
	faultWriter func(http.ResponseWriter, *fault)
)

// answering replies with the fault that a handler returns.
func answering(write faultWriter, serve handler) handler {
	return func(c *server.Client, w http.ResponseWriter, r *http.Request) error {
		err := serve(c, w, r)
		if f, ok := errors.AsType[*fault](err); ok {
			_ = http.NewResponseController(w).EnableFullDuplex() // so that the rest of an upload is not awaited
			w.Header().Set("Connection", "close")
			write(w, f)
		}
		if errors.Is(err, shuttingDown) || errors.Is(err, told{shuttingDown}) {
			return server.ErrMoved
		}
		return err
	}
}

func refusing(write faultWriter) func(http.ResponseWriter, server.Refusal) {
	return func(w http.ResponseWriter, refused server.Refusal) {
		f := &fault{status: refused.Status, code: refused.Reason, text: refused.Text}
		if refused.Reason == server.RefusedToken {
			f.code, f.text = "invalid_api_key", "the key is missing or wrong; give the server's token as the API key"
		}
		if refused.Reason == server.RefusedFiles {
			f.code = "rate_limit_exceeded"
			w.Header().Set("Retry-After", "1")
		}
		write(w, f)
	}
}

func (f *fault) openAI() realtimeapi.Failure {
	kind := "invalid_request_error"
	if f.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return realtimeapi.Failure{Type: kind, Code: f.code, Message: f.text, Param: f.param}
}

// An openAIError is the body of a failed request, or the last event of a streamed reply.
type openAIError struct {
	Error realtimeapi.Failure `json:"error"`
}

func writeOpenAIError(w http.ResponseWriter, f *fault) {
	_ = writeJSON(w, f.status, openAIError{f.openAI()}) // a client that has left needs no answer
}

func writeDeepgramError(w http.ResponseWriter, f *fault) {
	id := cmp.Or(w.Header().Get(deepgramapi.HeaderRequestID), uuid.NewString())
	w.Header().Set(deepgramapi.HeaderRequestID, id)
	w.Header().Set(deepgramapi.HeaderError, f.text)
	_ = writeJSON(w, f.status, deepgramapi.Refusal{Code: f.code, Message: f.text, RequestID: id}) // likewise
}
