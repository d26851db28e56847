package asr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"captions/internal/finetime"
	"captions/transport"
)

const (
	tickPeriod = 100 * time.Millisecond
	// freeLead is how far ahead of a server's speed limit audio may run.
	freeLead = 2 * time.Second
)

// stream is a Session over a transport.Conn. Three goroutines serve it:
// receive stamps arrivals, interpret alone gives events, and probe sends what
// the caller does not.
type stream struct {
	conn transport.Conn
	session
	heartbeat
	ready    chan struct{}
	arrivals chan arrival
	// nudge tells probe that the adapter has something to send.
	nudge chan struct{}
	// writing is a lock. Unlike a mutex, waiting for it lets virtual time pass.
	writing chan struct{}
	// paced is when the audio sent so far is within the server's speed limit.
	paced  time.Time
	closed chan struct{}
	close  func()

	mu      sync.Mutex
	adapter Adapter
	kit     *Kit
	// greeting is the last message before the server was ready.
	greeting string
}

// An arrival is a message, the payload of a pong, or the end of the connection.
type arrival struct {
	transport.Message
	pong bool
	err  error
	at   time.Time
}

func openStream(ctx context.Context, target transport.Target, a Adapter) (Session, error) {
	c := a.kit()
	s := &stream{
		adapter: a, kit: c, session: newSession(target, c.Options),
		ready: make(chan struct{}), arrivals: make(chan arrival, 32),
		nudge: make(chan struct{}, 1), writing: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	target.OnPong = func(payload []byte) { s.arrive(arrival{Message: transport.Message{Data: payload}, pong: true}) }
	conn, timing, err := transport.Dial(ctx, target)
	if err != nil {
		return nil, s.clean(err)
	}
	s.conn, s.opened = conn, finetime.Now()
	context.AfterFunc(s.over, func() { conn.Close() })
	c.now, c.lastSent, c.lastHeard = s.opened, s.opened, s.opened
	a.Hello()
	go s.receive()
	go s.interpret()
	go s.probe()

	select {
	case <-s.ready:
		s.info.Timing = timing
		return s, nil
	case <-s.over.Done():
		err = context.Cause(s.over)
	case <-ctx.Done():
		err = fmt.Errorf("the server did not say that it is ready: %w; is --dialect right?", ctx.Err())
	}
	s.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, said := errors.AsType[*ServerError](err); !said && s.greeting != "" {
		err = fmt.Errorf("%w (it last sent %s)", err, s.greeting)
	}
	return nil, s.clean(err)
}

func (s *stream) Send(a Audio) error {
	if len(a.PCM) == 0 {
		return nil // some servers take an empty frame for the end
	}
	err := s.send(func() {
		s.kit.advance(a)
		if a.InUtterance {
			s.kit.lastSpeech = s.kit.now
		}
		s.adapter.Audio(a)
	})
	s.pace(len(a.PCM))
	return err
}

// pace waits after a send, not before the next, so that the wait counts as queueing.
func (s *stream) pace(samples int) {
	if s.kit.maxSpeed == 0 {
		return
	}
	if now := finetime.Now(); s.paced.Before(now) {
		s.paced = now
	}
	s.paced = s.paced.Add(time.Duration(float64(samples) / float64(s.kit.rate) / s.kit.maxSpeed * float64(time.Second)))
	select {
	case <-time.After(finetime.Until(s.paced) - freeLead):
	case <-s.over.Done():
	}
}

func (s *stream) Force() error {
	return s.send(func() {
		s.kit.noteForce(false)
		s.adapter.Force()
	})
}

func (s *stream) End() error {
	return s.send(func() {
		if s.kit.speaking { // otherwise the last final may be on its way already
			s.kit.noteForce(true)
		}
		s.kit.ended = s.kit.now
		s.adapter.End()
	})
}

func (s *stream) Close() {
	s.fail(nil)
	s.close()
}

// send calls the adapter, and writes whatever it has to send.
func (s *stream) send(encode func()) error {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	s.mu.Lock()
	s.kit.now = finetime.Now()
	encode()
	messages := s.kit.outbox
	s.kit.outbox = nil
	s.mu.Unlock()
	for _, m := range messages {
		s.frame(finetime.Now(), ">", m)
		if err := s.write(func() error { return s.conn.Send(m) }); err != nil {
			return s.clean(err) // receive finds out why
		}
	}
	return nil
}

func (s *stream) receive() {
	for {
		m, err := s.conn.Receive()
		s.arrive(arrival{Message: m, err: err})
		if err != nil {
			return
		}
	}
}

func (s *stream) arrive(a arrival) {
	a.at = finetime.Now()
	select {
	case s.arrivals <- a:
	case <-s.over.Done():
	}
}

func (s *stream) interpret() {
	defer close(s.events)
	tick := time.NewTicker(tickPeriod)
	defer tick.Stop()
	err := s.step(finetime.Now(), func() error { return nil })
	ticked := finetime.Now()
	for err == nil {
		var overdue <-chan time.Time
		if deadline, ok := s.kit.reorderDeadline(); ok {
			overdue = time.After(finetime.Until(deadline))
		}
		select {
		case a := <-s.arrivals:
			s.heard = finetime.Now()
			err = s.step(a.at, func() error { return s.take(a) })
		case <-overdue:
			err = s.step(finetime.Now(), func() error { s.kit.skip(); return nil })
		case <-tick.C:
			s.allowForPause(finetime.Since(ticked))
			ticked = finetime.Now()
			if len(s.arrivals) == 0 { // or the server is not as quiet as it seems
				err = s.step(finetime.Now(), s.tick)
			}
		case <-s.over.Done():
			return
		}
	}
	s.fail(err)
}

func (s *stream) tick() error {
	if err := s.adapter.Tick(); err != nil || s.kit.info == nil {
		return err
	}
	return s.check()
}

// step calls the adapter, and hands on whatever it has to report.
func (s *stream) step(now time.Time, call func() error) error {
	s.mu.Lock()
	c := s.kit
	c.now = now
	wasReady := !s.readied.IsZero()
	err := cmp.Or(call(), c.unsendable)
	if err != nil {
		c.drain()
	}
	if errors.Is(err, ErrDone) {
		c.promote(reasonFlush, "")
	}
	events, toSend := c.events, len(c.outbox) > 0
	c.events = nil
	if !wasReady && c.info != nil && err == nil {
		s.info, s.readied, s.heard = *c.info, now, now
		close(s.ready)
	}
	s.mu.Unlock()

	if toSend {
		select {
		case s.nudge <- struct{}{}:
		default:
		}
	}
	for _, e := range events {
		if e.Kind == Notice {
			e.Note.Kind, e.Note.Text = clip(e.Note.Kind, 32), s.excerpt(e.Note.Text, maxRemark)
		}
		e.Result.Error = s.excerpt(e.Result.Error, maxRemark)
		select {
		case s.events <- e:
		case <-s.closed:
		}
	}
	return err
}

func (s *stream) take(a arrival) error {
	c := s.kit
	if a.pong {
		if sent, ok := s.answered(a.Data, a.at); ok {
			c.report(Event{Kind: Pong, Sent: sent})
		}
		return nil
	}
	if a.err != nil {
		s.line(a.at, "<", "["+a.err.Error()+"]")
		if goodbye, ok := errors.AsType[*transport.CloseError](a.err); ok {
			return s.adapter.Closed(goodbye)
		}
		return a.err
	}
	s.frame(a.at, "<", a.Message)
	greeting := c.info == nil
	c.routine, c.lastHeard = false, a.at
	err := s.adapter.Parse(a.Message)
	switch {
	case greeting:
		s.greeting, c.events = s.quote(a.Message), nil
	case !c.routine:
		c.events = append([]Event{{Kind: Message, At: a.at, Raw: s.quote(a.Message)}}, c.events...)
	}
	return err
}
