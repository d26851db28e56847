package asr

import (
	"cmp"
	"context"
	"errors"

	"captions/transport"
)

// An Adapter translates one connection of a streaming dialect. It embeds a
// [Kit], through which it sends and reports, and which has a default for all
// methods but End and Parse.
//
// The methods are never called concurrently, and must not block. Only Parse,
// Tick and Closed may report, and an error from them ends the session: [ErrDone]
// ends it well, a [ServerError] says whether to connect again, and any other
// error is retried.
type Adapter interface {
	// Prepare may change the target before it is dialled.
	Prepare(*transport.Target)
	// Hello runs once connected. No audio comes until it, or Parse, calls [Kit.Ready].
	Hello()
	// Audio sends samples, be they the caller's or those of [Kit.SendSilence].
	Audio(Audio)
	// Force asks for a final of the audio so far, if the dialect has CanForce.
	Force()
	// End tells the server that no more audio will come.
	End()
	// Parse reads a message. It should ignore what it does not know.
	Parse(transport.Message) error
	// Tick is called about every 100 ms.
	Tick() error
	// Closed says what the server's goodbye means.
	Closed(*transport.CloseError) error

	kit() *Kit
}

// ErrDone is how an [Adapter] says that the answer to End is complete.
var ErrDone = errors.New("done")

// Streaming completes d with an Open that gives each connection a new adapter.
// Its sessions dial, stamp arrivals, time the round trip, notice a dead server,
// keep keys out of messages and bound whatever the server says. d.Rate defaults
// to 16000, and d.Basis to BasisProbe.
func Streaming(d Dialect, newAdapter func() Adapter) Dialect {
	d.Rate, d.Basis = cmp.Or(d.Rate, usualRate), cmp.Or(d.Basis, BasisProbe)
	d.Open = func(ctx context.Context, target transport.Target, options Options) (Session, error) {
		a := newAdapter()
		equip(a, d.Rate, options)
		a.Prepare(&target)
		if err := a.kit().refusal; err != nil {
			return nil, err
		}
		return openStream(ctx, target, a)
	}
	return d
}

const usualRate = 16000

func equip(a Adapter, rate int, options Options) {
	*a.kit() = Kit{Options: options, adapter: a, clock: clock{rate: rate, forceSilence: options.EndpointSilence}}
}
