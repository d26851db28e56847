package asr

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"time"

	"captions/internal/finetime"
)

const (
	pingPeriod = 250 * time.Millisecond
	// deadAfter is how long a server may say nothing, pongs included.
	deadAfter = 4 * time.Second
)

// A heartbeat tells a quiet server from a connection that is half open.
type heartbeat struct {
	opened, readied, heard time.Time
	// pongs is set once the server has answered a ping. Some never do.
	pongs bool
	// blocked is when the write in progress began.
	blocked atomic.Pointer[time.Time]
}

// check returns an error if a server that answers pings has stopped, or if
// one that does not has stopped reading.
func (h *heartbeat) check() error {
	if finetime.Since(h.heard) < deadAfter {
		return nil
	}
	if h.pongs {
		return fmt.Errorf("no answer for %v, not even to a ping", deadAfter)
	}
	if since := h.blocked.Load(); since != nil && finetime.Since(*since) >= deadAfter {
		return fmt.Errorf("the server has neither answered nor read for %v", deadAfter)
	}
	return nil
}

// allowForPause starts the wait for the server afresh after a gap between two ticks that shows that this
// process did not run. The server's answers then lie unread, or it was stopped with us.
func (s *stream) allowForPause(gap time.Duration) {
	if gap < tickPeriod+time.Second {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = finetime.Now()
	s.kit.lastHeard = s.heard
}

func (h *heartbeat) write(do func() error) error {
	h.blocked.Store(new(finetime.Now()))
	defer h.blocked.Store(nil)
	return do()
}

// stamp returns a ping's payload, which is the time it was sent.
func (h *heartbeat) stamp() []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(finetime.Since(h.opened)))
}

// answered returns when the ping that a pong echoes was sent.
func (h *heartbeat) answered(payload []byte, at time.Time) (time.Time, bool) {
	if len(payload) != 8 {
		return time.Time{}, false
	}
	sent := time.Duration(binary.BigEndian.Uint64(payload))
	if sent < 0 || sent > at.Sub(h.opened) {
		return time.Time{}, false
	}
	h.pongs = true
	return h.opened.Add(sent), true
}

// behindBurst reports whether a ping now would time the server's work on a
// burst of silence, and so pass it off as the network's.
func (s *stream) behindBurst() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return finetime.Since(s.kit.burst) < 2*pingPeriod
}

// probe sends pings behind the audio once the server is ready, and the
// messages that the adapter makes of its own accord. If a write fails, receive finds out.
func (s *stream) probe() {
	tick := time.NewTicker(pingPeriod)
	defer tick.Stop()
	ready := s.ready
	var due <-chan time.Time
	for {
		select {
		case <-s.nudge:
			_ = s.send(func() {})
			continue
		case <-s.over.Done():
			return
		case <-ready:
			ready, due = nil, tick.C
			tick.Reset(pingPeriod)
		case <-due:
		}
		s.writing <- struct{}{}
		if !s.behindBurst() {
			_ = s.write(func() error { return s.conn.Ping(s.stamp()) })
		}
		<-s.writing
	}
}
