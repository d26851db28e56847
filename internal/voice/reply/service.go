// Package reply speaks to the servers that answer: a chat model, a speech
// synthesizer, or a Realtime server that is both. It stamps nothing but arrivals.
package reply

import (
	"bytes"
	"context"
	"encoding/binary"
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

// NewService returns the service at target. An address that ends at its host or at /v1 is given path.
func NewService(target transport.Target, path, model, key string) *Service {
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

func (s *Service) failure(err error) *Error {
	e := &Error{Text: s.String() + ": " + s.scrub(transport.WithoutURL(err).Error())}
	e.Fatal = errors.Is(transport.ExplainTLS(err), transport.ErrTLS)
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok {
		// A 400 may be about this request alone, such as a conversation grown too long.
		e.Status, e.Fatal = refused.Status, !refused.Temporary() && refused.Status != http.StatusBadRequest
	}
	return e
}

func post[T any](ctx context.Context, s *Service, body T) (*http.Response, error) {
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

// An s16Decoder decodes a stream whose reads may split a sample.
type s16Decoder struct{ odd []byte }

func (d *s16Decoder) decode(data []byte) []float32 {
	data = append(d.odd, data...)
	pcm := make([]float32, len(data)/2)
	for i := range pcm {
		pcm[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / 32768
	}
	d.odd = bytes.Clone(data[2*len(pcm):])
	return pcm
}
