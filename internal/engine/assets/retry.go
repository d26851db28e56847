package assets

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// How long a request is tried again. A server that has never answered gets
// less, so that someone with no network soon hears what to do.
const (
	outageLimit    = 2 * time.Minute
	unreachedLimit = 10 * time.Second
)

// errBrokeOff marks a reply that began and did not end.
var errBrokeOff = errors.New("broke off")

// retry calls try until it succeeds, fails for good, or has made no progress for too long.
func (s Store) retry(ctx context.Context, try func() (progress bool, err error)) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: 4 * time.Second}
	limit, since, told := unreachedLimit, time.Now(), false
	for {
		progress, err := try()
		if err == nil || ctx.Err() != nil || !passing(err) {
			return err
		}
		if progress || status(err) != 0 {
			limit = outageLimit
		}
		if progress {
			since, told = time.Now(), false
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if refusal, ok := errors.AsType[*statusError](err); ok {
			pause = max(pause, refusal.retryAfter)
		}
		if time.Since(since)+pause > limit {
			return err
		}
		if !told {
			s.Say("%v; trying again for up to %.0f s", err, limit.Seconds())
			told = true
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

// passing reports whether err may go away by itself, unlike a refusal, a bad certificate or a full disk.
func passing(err error) bool {
	if code := status(err); code != 0 {
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests ||
			code == http.StatusRequestTimeout
	}
	return errors.Is(err, errBrokeOff) || errors.Is(err, errStalled) || errors.As(err, new(*net.OpError))
}
