package asr

import (
	"context"
	"errors"

	"captions/transport"
)

// eventBuffer is how far the caller may fall behind before arrival stamps suffer.
const eventBuffer = 1024

// A session is what streams and batches have in common.
type session struct {
	quoter
	info   Info
	events chan Event
	// over's cause is ErrDone if the session ended well.
	over context.Context
	fail context.CancelCauseFunc
}

func newSession(target transport.Target, o Options) session {
	over, fail := context.WithCancelCause(context.Background())
	return session{quoter{o.Dump, target.Scrubber(o.Key)}, *newInfo(), make(chan Event, eventBuffer), over, fail}
}

func (s *session) Info() Info           { return s.info }
func (s *session) Events() <-chan Event { return s.events }

func (s *session) Err() error {
	if err := context.Cause(s.over); !errors.Is(err, ErrDone) {
		return s.clean(err)
	}
	return nil
}
