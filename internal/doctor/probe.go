package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"captions/asr"
	"captions/internal/finetime"
	"captions/internal/servers"
	"captions/ledger"
)

const probeTimeout = 30 * time.Second

// A Probe holds what it costs to reach one server. Nothing that anyone said is sent.
type Probe struct {
	Server    string `json:"server"`
	Region    string `json:"region"`
	Dialect   string `json:"dialect"`
	Transport string `json:"transport"`

	DNS     *ledger.Millis `json:"dns_ms"`
	TCP     *ledger.Millis `json:"tcp_ms"`
	TLS     *ledger.Millis `json:"tls_ms"`
	Upgrade *ledger.Millis `json:"upgrade_ms"`
	// Ready is the whole time until the server would take audio.
	Ready     *ledger.Millis      `json:"ready_ms"`
	RoundTrip ledger.Distribution `json:"round_trip_ms"`
	Error     string              `json:"error,omitempty"`
}

// ProbeServer connects once, and times up to the given number of pings.
func ProbeServer(ctx context.Context, s *servers.Recognizer, pings int) Probe {
	p := Probe{Server: s.Name, Region: s.Region, Dialect: s.Dialect.Name, Transport: string(s.Target.Kind)}
	connecting, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	began := finetime.Now()
	session, err := s.Dialect.Open(connecting, s.Target, s.Options)
	if err != nil {
		p.Error = err.Error()
		return p
	}
	defer session.Close()
	timing := session.Info().Timing
	p.DNS, p.TCP, p.TLS, p.Upgrade = millis(timing.DNS), millis(timing.TCP), millis(timing.TLS), millis(timing.Upgrade)
	p.Ready = millis(new(finetime.Since(began)))
	var trips []ledger.Millis
	if s.Dialect.Batch {
		err = postSilence(connecting, session, s.Dialect.Rate)
	} else {
		trips, err = roundTrips(ctx, session, pings)
	}
	p.RoundTrip = ledger.Distribute(trips)
	if err != nil {
		p.Error = err.Error()
	}
	return p
}

// postSilence makes one real request, since a server of files checks the key, the path and the model only then.
func postSilence(ctx context.Context, session asr.Session, rate int) error {
	_ = session.Send(asr.Audio{PCM: make([]float32, rate/5), InUtterance: true}) // Err tells of a failure
	_ = session.End()
	for {
		select {
		case _, open := <-session.Events():
			if !open {
				return session.Err()
			}
		case <-ctx.Done():
			return fmt.Errorf("it gave no answer to a clip of silence: %w", ctx.Err())
		}
	}
}

func roundTrips(ctx context.Context, session asr.Session, pings int) (trips []ledger.Millis, err error) {
	const patience = 3 * time.Second // some servers answer no pings
	giveUp := time.NewTimer(patience)
	defer giveUp.Stop()
	for len(trips) < pings {
		select {
		case e, open := <-session.Events():
			if !open {
				return trips, cmp.Or(session.Err(), ctx.Err())
			}
			if e.Kind == asr.Pong {
				trips = append(trips, *millis(new(e.At.Sub(e.Sent))))
				giveUp.Reset(patience)
			}
		case <-giveUp.C:
			return trips, nil
		case <-ctx.Done():
			return trips, ctx.Err()
		}
	}
	return trips, nil
}

func millis(d *time.Duration) *ledger.Millis {
	if d == nil {
		return nil
	}
	return new(ledger.ToMicros(*d).Millis())
}
