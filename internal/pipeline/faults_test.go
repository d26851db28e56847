package pipeline_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/pipeline"
	"captions/transport"
)

// A gate holds whoever passes while it is shut.
type gate struct {
	mu    sync.Mutex
	until time.Time
}

func (g *gate) shut(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(d); until.After(g.until) {
		g.until = until
	}
}

func (g *gate) left() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.until)
}

func (g *gate) pass() {
	for g.left() > 0 {
		time.Sleep(g.left())
	}
}

// faults are what can be done to a rig while it runs, besides breaking its host's cables.
//
// Virtual time cannot stop a process, so process holds the run's goroutine, its input and its connections
// where they next touch the test. A session's own timers run on, which is the worst that a pause can do.
type faults struct {
	process, input gate
	// The primary says nothing while frozen, refuses while down, and drops each client after its greeting.
	frozen, down, dropping gate
}

func (f *faults) install(t *testing.T, r *rig) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute) // a run that does not end fails by this
	t.Cleanup(cancel)
	r.ctx = pausedContext{ctx, &f.process}
	source := capture.Paced(r.audio(), capture.Blocksize{Duration: r.block})
	if r.unpaced {
		source = capture.Unpaced(r.audio(), capture.Blocksize{Duration: r.block})
	}
	r.Source = gatedSource{source, f}
	f.wrap(&r.Primary, f)
	if r.Fallback != nil {
		f.wrap(r.Fallback, new(faults))
	}
}

func (f *faults) wrap(s *pipeline.Server, own *faults) {
	dial, open := s.Target.DialContext, s.Dialect.Open
	s.Target.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if own.down.left() > 0 {
			return nil, errors.New("connection refused")
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if own.dropping.left() > 0 {
			time.AfterFunc(100*ms, func() { conn.Close() })
		}
		return gatedConn{conn, []*gate{&own.frozen, &f.process}}, nil
	}
	s.Dialect.Open = func(ctx context.Context, target transport.Target, options asr.Options) (asr.Session, error) {
		defer f.process.pass()
		f.process.pass()
		return open(ctx, target, options)
	}
}

type pausedContext struct {
	context.Context
	process *gate
}

func (c pausedContext) Done() <-chan struct{} {
	c.process.pass()
	return c.Context.Done()
}

// A gatedSource is a pipe: what it holds back comes in a burst.
type gatedSource struct {
	capture.Source
	faults *faults
}

func (s gatedSource) Read(ctx context.Context) (capture.Block, error) {
	block, err := s.Source.Read(ctx)
	if s.faults.input.left() > 0 || s.faults.process.left() > 0 {
		s.faults.input.pass()
		s.faults.process.pass()
		block.At = time.Now()
	}
	return block, err
}

type gatedConn struct {
	net.Conn
	gates []*gate
}

// pass gives way once the connection is closed, as a socket would.
func (c gatedConn) pass() {
	for _, g := range c.gates {
		for g.left() > 0 && !c.Conn.(*cable).closed.Load() {
			time.Sleep(min(g.left(), 100*ms))
		}
	}
}

func (c gatedConn) Read(p []byte) (int, error) {
	defer c.pass()
	return c.Conn.Read(p)
}

func (c gatedConn) Write(p []byte) (int, error) {
	c.pass()
	return c.Conn.Write(p)
}
