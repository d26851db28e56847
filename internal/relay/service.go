package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// requestTimeout leaves time for a retry within retryFor.
const requestTimeout = 2 * time.Second

// A Service is a kind of caption address.
type Service struct {
	Name string
	// Source says where a user finds the address.
	Source string
	// timed means that it shows text by its time stamps, and not as it arrives.
	timed   bool
	connect func(*endpoint) protocol
}

// A protocol numbers and words the requests to one address.
type protocol interface {
	// greet learns how the service stands, and shows viewers nothing.
	greet(ctx context.Context) error
	// heartbeat is how long it may be idle before it is greeted again, or 0 if there is no limit.
	heartbeat() time.Duration
	// request returns what sends c. Calling that again is a retry.
	request(c caption) func(context.Context) error
}

// An endpoint is a caption address. That is a key, so no error of an endpoint has its path or query.
type endpoint struct {
	address url.URL
	client  http.Client
}

func newEndpoint(address string) (*endpoint, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return nil, errors.New("it is no address that starts with https:// or http://")
	}
	// The rest stays as it was written, since it is signed.
	parsed.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(parsed.RawQuery, "&"), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, "seq=")
	}), "&")
	// A redirect would take the key and the text to a host that the user did not name.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &endpoint{*parsed, http.Client{Timeout: requestTimeout, CheckRedirect: stay}}, nil
}

// A refusal is the status of an answer that is no success.
type refusal int

func (r refusal) Error() string {
	text := fmt.Sprintf("it answered %d %s", int(r), http.StatusText(int(r)))
	switch r {
	case http.StatusBadRequest:
		return text + " (has the meeting or stream started?)"
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return text + " (is the address whole, and still valid? In a shell it needs quotes)"
	}
	return text
}

// post sends text, with more parameters, and returns the answer.
func (e *endpoint) post(ctx context.Context, parameters, contentType, text string) (string, error) {
	address := e.address
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+parameters, "&")
	return e.call(ctx, http.MethodPost, &address, http.Header{"Content-Type": {contentType}}, text)
}

func (e *endpoint) call(ctx context.Context, method string, to *url.URL, h http.Header, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), strings.NewReader(body))
	if err != nil {
		return "", withoutKey(err)
	}
	request.Header = h
	response, err := e.client.Do(request)
	if err != nil {
		return "", withoutKey(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // the status says whether the text was taken
	if response.StatusCode/100 != 2 {
		return "", refusal(response.StatusCode)
	}
	return strings.TrimSpace(string(answer)), nil
}

// withoutKey drops the request's address, and whatever an error quotes of an answer, which may repeat it.
func withoutKey(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Timeout() {
			return errors.New("it did not answer in time")
		}
		err = failure.Err
	}
	text, _, _ := strings.Cut(err.Error(), `"`)
	return errors.New(strings.TrimSpace(text))
}
