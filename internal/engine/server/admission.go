package server

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"

	"captions/internal/engine"
)

// DefaultMaxLoad leaves room for the moments when many streams need a pass at once.
const DefaultMaxLoad = 0.8

const (
	// A stream whose lag is over behindLag is behind, and the server stays so for behindFor.
	behindLag = 1500 * time.Millisecond
	behindFor = 5 * time.Second
	// growthMargin is the room to spare that capacity needs in order to grow, so that it does not flap.
	growthMargin = 1.1
)

// A Meter tells how loaded the recognizer is.
type Meter interface {
	Load() engine.Usage
}

// places are the clients that a server has admitted.
type places struct {
	mu      sync.Mutex
	clients map[*Client]bool
	// capacity is how many live streams the cores carry, or 0 before that is known.
	capacity int
	// lagged is when a stream was last seen to be behind.
	lagged time.Time
}

func (p *places) noteLag(lag time.Duration) {
	if lag > behindLag {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lagged = time.Now()
	}
}

// admit gives a client a place, which leave frees.
func (s *Server) admit(c *Client) *Refusal {
	p := &s.places
	p.mu.Lock()
	defer p.mu.Unlock()
	refused := s.obstacle(c.drain, c.route.Use)
	if refused == nil {
		if p.clients == nil {
			p.clients = map[*Client]bool{}
		}
		p.clients[c] = true
	}
	return refused
}

func (s *Server) leave(c *Client) {
	s.places.mu.Lock()
	defer s.places.mu.Unlock()
	delete(s.places.clients, c)
}

// readiness returns what a new live client would be told.
func (s *Server) readiness(d *drain) *Refusal {
	s.places.mu.Lock()
	defer s.places.mu.Unlock()
	return s.obstacle(d, Live)
}

// obstacle needs the lock of the places. Each live client counts as if it spoke all the time, since any may begin to.
func (s *Server) obstacle(d *drain, use Use) *Refusal {
	unavailable := func(reason, format string, args ...any) *Refusal {
		return &Refusal{http.StatusServiceUnavailable, reason, fmt.Sprintf(format, args...)}
	}
	p, live := &s.places, 0
	for c := range p.clients {
		if c.route.Use == Live {
			live++
		}
	}
	switch capacity := s.capacity(); {
	case d.begun.Err() != nil:
		return unavailable(RefusedDraining, "the server is shutting down; try another, or try later")
	case len(p.clients) >= s.clientLimit():
		return unavailable(RefusedFull,
			"the server is full at %d clients; try later, or raise its --max-clients", s.clientLimit())
	case use == File && len(p.clients)-live >= s.fileLimit():
		return &Refusal{http.StatusTooManyRequests, RefusedFiles, fmt.Sprintf(
			"the server is at its limit of %d files at once; try later, or raise its --max-files", s.fileLimit())}
	case capacity == 0 || live == 0 || use != Live:
		return nil
	case live >= capacity:
		return unavailable(RefusedLoad, "the server's cores are full, with live streams at %d of %d; "+
			"try later, or give it a smaller --model or a higher --max-load", live, capacity)
	case time.Since(p.lagged) < behindFor:
		return unavailable(RefusedBehind,
			"the server's streams are over %v behind; try later, or give it a smaller --model", behindLag)
	}
	return nil
}

// capacity needs the lock of the places. It is 0 if load sets no limit.
func (s *Server) capacity() int {
	if s.Meter == nil || s.MaxLoad == 0 {
		return 0
	}
	load, p := s.Meter.Load(), &s.places
	fit := min(s.MaxLoad*float64(load.Slots)/load.Cost, 1e6)
	p.capacity = max(1, min(cmp.Or(p.capacity, int(fit)), int(fit)), int(fit/growthMargin))
	return p.capacity
}

// Capacity returns the most live streams that would be admitted now.
func (s *Server) Capacity() int {
	s.places.mu.Lock()
	defer s.places.mu.Unlock()
	return min(cmp.Or(s.capacity(), s.clientLimit()), s.clientLimit())
}

func (s *Server) clientLimit() int { return cmp.Or(s.MaxClients, DefaultMaxClients) }

func (s *Server) fileLimit() int { return cmp.Or(s.MaxFiles, DefaultMaxFiles) }

// serving reports whether any client that came through a drain's listener is still there.
func (s *Server) serving(d *drain) bool {
	s.places.mu.Lock()
	defer s.places.mu.Unlock()
	for c := range s.places.clients {
		if c.drain == d {
			return true
		}
	}
	return false
}
