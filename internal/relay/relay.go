// Package relay sends finals to the caption address of a call or a stream.
//
// Captions go one at a time, in order. Those that cannot be delivered are counted, and the log says so.
package relay

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"captions/internal/subtitle"
	"captions/ledger"
)

const (
	// A caption is tried for retryFor, after random waits whose limit doubles from firstBackOff.
	retryFor     = 5 * time.Second
	firstBackOff = 100 * time.Millisecond
	// drainFor is how long the last captions may take once the run has ended.
	drainFor = retryFor + requestTimeout
	// warnEvery spaces the warnings of a failure that lasts.
	warnEvery = 30 * time.Second
)

var errStale = errors.New("it takes them more slowly than they come")

// A Relay is a subtitle.Output that sends one track to one address.
type Relay struct {
	service  Service
	endpoint *endpoint
	protocol protocol
	log      zerolog.Logger

	queue   *queue
	sending sync.WaitGroup
	abandon context.CancelFunc

	// The rest belongs to the sender. warned is zero while all is well.
	sent, failed int
	cause        error
	warned       time.Time
	toldOfLoss   bool
}

// New checks the form of an address, and sends nothing until the run starts.
func New(service Service, address, track string, log zerolog.Logger) (*Relay, error) {
	e, err := newEndpoint(address)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, service.Source)
	}
	return &Relay{service: service, endpoint: e, protocol: service.connect(e), log: log, queue: newQueue(track)}, nil
}

// Name returns that of the service.
func (r *Relay) Name() string { return r.service.Name }

// Check finds out whether the service takes the address, and shows viewers nothing. It is not for a running Relay.
func (r *Relay) Check(ctx context.Context) error { return r.protocol.greet(ctx) }

// Show implements subtitle.Output. It waits only at the end, for the last captions.
func (r *Relay) Show(u *subtitle.Update) error {
	r.queue.add(u)
	switch u.Event.Type {
	case ledger.TypeHeader:
		var ctx context.Context
		ctx, r.abandon = context.WithCancel(context.Background())
		r.sending.Go(func() { r.run(ctx) })
	case ledger.TypeEnd:
		defer r.abandon()
		defer time.AfterFunc(drainFor, r.abandon).Stop()
		r.sending.Wait()
	default:
	}
	return nil
}

func (r *Relay) run(ctx context.Context) {
	if r.greet(ctx); r.cause == nil {
		r.log.Info().Msgf("sending captions to %s", r.service.Name)
	}
	for {
		var idle <-chan time.Time
		if period := r.protocol.heartbeat(); period > 0 {
			idle = time.After(period)
		}
		c, found, ended := r.queue.next()
		switch {
		case found:
			r.deliver(ctx, c)
		case ended:
			r.finish()
			return
		default:
			select {
			case <-r.queue.changed:
			case <-idle:
				r.greet(ctx)
			}
		}
	}
}

func (r *Relay) greet(ctx context.Context) {
	if err := r.protocol.greet(ctx); err != nil {
		r.warn(err)
	}
}

func (r *Relay) deliver(ctx context.Context, c caption) {
	if ctx.Err() != nil {
		r.failed++
		return
	}
	if dropped := r.queue.takeDropped(); dropped > 0 {
		r.failed += dropped
		r.warn(errStale)
	}
	if err := retry(ctx, r.protocol.request(c)); err != nil {
		r.failed++
		r.warn(err)
		return
	}
	r.sent++
	if !r.warned.IsZero() && time.Since(c.queued) < retryFor {
		r.log.Info().Msgf("%s is taking captions now", r.service.Name)
		r.warned, r.cause = time.Time{}, nil
	}
	if !r.service.timed {
		// The rest of a long final would push this part off the screen.
		select {
		case <-time.After(min(c.reading, time.Until(c.queued.Add(subtitle.MaxBehind)))):
		case <-r.queue.ended:
		}
	}
}

// retry repeats a request after any failure, as both services ask, and returns the last.
func retry(ctx context.Context, request func(context.Context) error) error {
	deadline := time.Now().Add(retryFor)
	for limit := firstBackOff; ; limit *= 2 {
		err := request(ctx)
		if err == nil || !time.Now().Before(deadline) {
			return err
		}
		select {
		case <-time.After(min(rand.N(limit), time.Until(deadline))):
		case <-ctx.Done():
			return err
		}
	}
}

func (r *Relay) warn(cause error) {
	if r.cause == nil || !errors.Is(cause, errStale) { // which mostly follows from another
		r.cause = cause
	}
	if firstLoss := r.failed > 0 && !r.toldOfLoss; time.Since(r.warned) < warnEvery && !firstLoss {
		return
	}
	r.warned, r.toldOfLoss = time.Now(), r.failed > 0
	if r.failed == 0 {
		r.log.Warn().Msgf("%s is not ready for captions: %v; each is tried even so", r.service.Name, r.cause)
		return
	}
	r.log.Warn().Msgf("captions are not reaching %s: %v; %d not delivered so far", r.service.Name, r.cause, r.failed)
}

func (r *Relay) finish() {
	if r.failed += r.queue.takeDropped(); r.failed > 0 {
		r.log.Warn().Msgf("%d of %d captions were not delivered to %s", r.failed, r.failed+r.sent, r.service.Name)
	}
}
