package assets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"captions/transport"
)

// patience is how long a server may send nothing.
const patience = 30 * time.Second

var errStalled = fmt.Errorf("the server sent nothing for %v", patience)

// A remote is a file on a server.
type remote struct {
	name   string // for people
	url    string
	token  string // sent to the host of url alone
	sha256 string // "" if unknown
}

// A statusError is a server's refusal.
type statusError struct {
	host       string
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
}

func status(err error) int {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.code
	}
	return 0
}

// request asks for the file from an offset. A HEAD request stops at the hub's
// own answer, whose headers describe the file that it redirects to.
func (r remote) request(ctx context.Context, method string, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url, nil)
	if err != nil {
		return nil, errors.New("the server's address is not a URL") // err would show its password
	}
	req.Header.Set("Accept-Encoding", "identity")
	if r.token != "" {
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// net/http alone would pass the token on to subdomains and other ports.
		if next.URL.Host != req.URL.Host || next.URL.Scheme != req.URL.Scheme {
			next.Header.Del("Authorization")
		}
		if len(via) >= 10 || (method == http.MethodHead && next.Response.Header.Get(commitHeader) != "") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok { // its URL may be a signed one
		cause := cmp.Or(context.Cause(ctx), failure.Err)
		if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) || failure.Timeout() {
			cause = fmt.Errorf("the connection %w: %w", errBrokeOff, cause)
		}
		return nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, cause)
	}
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		resp.Body.Close()
		refusal := transport.RefusedError{Header: resp.Header}
		return nil, &statusError{req.URL.Host, resp.StatusCode, refusal.RetryAfter()}
	}
	return resp, err
}

// download completes the file at path, which may hold the start of it.
func (s Store) download(ctx context.Context, r remote, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	// Only a longer file is progress: a server that ignores ranges may break off at the same place for ever.
	var longest int64
	err = s.retry(ctx, func() (bool, error) {
		err := s.resume(ctx, r, file)
		size, _ := file.Seek(0, io.SeekEnd)
		grew := size > longest
		longest = max(longest, size)
		return grew, err
	})
	if err != nil {
		return err
	}
	if r.sha256 != "" {
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(file, 0, 1<<62)); err != nil {
			return err
		}
		if got := hex.EncodeToString(hash.Sum(nil)); got != r.sha256 {
			return errors.Join(fmt.Errorf("%s arrived damaged and was discarded (SHA-256 %s, want %s)", r.name, got, r.sha256),
				file.Truncate(0))
		}
	}
	return file.Sync()
}

// resume appends what the file lacks.
func (s Store) resume(ctx context.Context, r remote, file *os.File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer stall.Stop()

	offset, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	resp, err := r.request(ctx, http.MethodGet, offset)
	if status(err) == http.StatusRequestedRangeNotSatisfiable {
		return nil // all of it is here
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent {
		offset, err = file.Seek(0, io.SeekStart)
		if err == nil {
			err = file.Truncate(0)
		}
		if err != nil {
			return err
		}
	}

	bar := s.newBar(r.name, offset, resp.ContentLength)
	_, err = io.Copy(io.MultiWriter(file, bar, watchdog{stall}), resp.Body)
	if err != nil && bar != io.Discard {
		s.Say("") // what follows is not part of the bar
	}
	if err == nil || errors.As(err, new(*os.PathError)) { // the disk's fault
		return err
	}
	return fmt.Errorf("the download of %s %w: %w", r.name, errBrokeOff, cmp.Or(context.Cause(ctx), err))
}

// A watchdog puts off its timer whenever it is written to.
type watchdog struct{ timer *time.Timer }

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(patience)
	return len(p), nil
}

func (s Store) newBar(name string, done, left int64) io.Writer {
	const worthABar = 1 << 20
	if s.Progress == nil || left < worthABar {
		return io.Discard
	}
	bar := progressbar.NewOptions64(done+left,
		progressbar.OptionSetWriter(s.Progress),
		progressbar.OptionSetDescription(name),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(16),
		progressbar.OptionThrottle(250*time.Millisecond),
		progressbar.OptionOnCompletion(func() { s.Say("") }))
	_ = bar.Set64(done)
	return bar
}
