// Package service reaches a server that the user named beside the recognizer, such as a chat model.
package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"captions/transport"
)

// A Service is a server that the user named.
type Service struct {
	Model  string
	target transport.Target
	client *http.Client
	scrub  func(string) string
}

// New returns the service at target. An address that ends at its host or at /v1 is given path.
func New(target transport.Target, path, model, key string) *Service {
	address := *target.URL
	if base := strings.TrimSuffix(address.Path, "/"); base == "" || strings.HasSuffix(base, "/v1") {
		address.Path = strings.TrimSuffix(base, "/v1") + path
	}
	target.URL, target.Header = &address, http.Header{}
	if key != "" {
		target.Header.Set("Authorization", "Bearer "+key)
	}
	return &Service{Model: model, target: target, client: target.Client(), scrub: target.Scrubber(key)}
}

// String names the server without any credentials.
func (s *Service) String() string { return s.target.String() }

// Target returns the address, with the key among its headers.
func (s *Service) Target() transport.Target { return s.target }

// Secure reports whether the server is reached over TLS.
func (s *Service) Secure() bool { return s.target.Secure() }

// Loopback reports whether the server is on this machine.
func (s *Service) Loopback() bool { return s.target.Loopback() }

// Close drops idle connections.
func (s *Service) Close() { s.client.CloseIdleConnections() }

// An Error is a service's failure, without its key.
type Error struct {
	Text string
	// Status is the HTTP status that it had or stands for, or 0.
	Status int
	// Fatal means a fault of authentication or configuration, which no retry or fallback should hide.
	Fatal bool
}

func (e *Error) Error() string { return e.Text }

// Failure describes an error that came of using the service.
func (s *Service) Failure(err error) *Error {
	e := &Error{Text: s.String() + ": " + s.scrub(transport.WithoutURL(err).Error())}
	e.Fatal = errors.Is(transport.ExplainTLS(err), transport.ErrTLS)
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok {
		// A 400 may be about this request alone, such as a conversation grown too long.
		e.Status, e.Fatal = refused.Status, !refused.Temporary() && refused.Status != http.StatusBadRequest
	}
	return e
}

// Post sends body as JSON. Any status but 200 is an error.
func Post[T any](ctx context.Context, s *Service, body T) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := s.target.NewRequest(ctx, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, transport.Refusal(response)
	}
	return response, err
}
