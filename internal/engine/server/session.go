package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/asr/wire"
	"captions/transport"
)

const ownProtocol = "captions"

const (
	helloTimeout = 10 * time.Second
	statusPeriod = 500 * time.Millisecond
	// idleTimeout frees the place of a client that vanished without closing.
	idleTimeout = 5 * time.Minute
	// pollPeriod is how often a session that is behind looks at its lag.
	pollPeriod = 20 * time.Millisecond
	// replyBacklog is over a minute of receipts: a client that far behind is not reading.
	replyBacklog = 8192
	// lateAudio is a wait for the next chunk after which old audio may follow in a burst.
	lateAudio = time.Second
	// catchUpFactor allows for the live audio that piles up while old audio is
	// worked through, by a decoder that takes up to three quarters of real time.
	catchUpFactor = 4
)

// A refusal ends a session, and is sent to the client.
type refusal struct {
	code   int
	reason string
	retry  bool
}

func (r *refusal) Error() string { return r.reason }

var errEnded = errors.New("the client ended the stream")

// job is audio to feed, or what came before the audio, or else a flush.
type job struct {
	earlier *asr.Earlier
	pcm     []float32
	end     bool
}

// A session has three goroutines, so that a receipt waits neither for decoding
// nor for a slow write: read acknowledges, work feeds, and write sends.
type session struct {
	conn       transport.Conn
	stream     *countedStream
	maxBacklog time.Duration
	// farewellKind is that of the error with which a shutdown ends the session.
	farewellKind string
	// backlogEnd is the position up to which audio is old and must not be dropped.
	backlogEnd atomic.Int64

	// begun belongs to read, and is set by the first job. Only that may be a resume.
	begun bool

	over    context.Context
	stop    context.CancelCauseFunc
	jobs    chan job
	queued  atomic.Int64 // samples in jobs
	replies chan []byte

	mu  sync.Mutex
	seq int
}

// ServeConn serves one client until it leaves or ctx is done.
func (s *Server) ServeConn(ctx context.Context, conn transport.Conn) error {
	d, release := newDrain(ctx, 0)
	defer release()
	return s.converse(s.newClient(Route{Protocol: ownProtocol}, d, s.Log), conn)
}

func (s *Server) serveOwn(client *Client, w http.ResponseWriter, r *http.Request) error {
	conn, err := transport.Accept(w, r, s.MessageLimit())
	if err != nil {
		return err
	}
	return s.converse(client, conn)
}

func (s *Server) converse(client *Client, conn transport.Conn) error {
	ctx := client.Context()
	c := &session{
		conn: conn, maxBacklog: s.BacklogLimit(),
		jobs: make(chan job, replyBacklog), replies: make(chan []byte, replyBacklog),
	}
	if s.Drain > 0 {
		c.farewellKind = wire.KindMove
	}
	c.over, c.stop = context.WithCancelCause(context.Background())
	var reader, writer sync.WaitGroup
	defer reader.Wait()
	defer conn.Close()
	writer.Go(c.write)

	if err := c.greet(ctx, client); err != nil {
		c.stop(err)
	} else {
		reader.Go(func() {
			c.stop(c.read(s.MessageLimit()))
			c.awaitHangUp()
		})
		reader.Go(c.reportLag)
		// Closing the stream ends a flush, or a wait for room in it, that would outlast the drain.
		closeStream := sync.OnceFunc(c.stream.Close)
		defer context.AfterFunc(ctx, func() {
			c.stop(ErrMoved)
			closeStream()
		})()
		c.stop(c.work(client.Moving()))
		closeStream()
	}
	giveUp := time.AfterFunc(helloTimeout, func() { conn.Close() })
	defer giveUp.Stop()
	writer.Wait()
	if c.moved() {
		giveUp.Reset(leaveTime / 2)
		reader.Wait()
	}
	if err := context.Cause(c.over); !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

func (c *session) moved() bool { return errors.Is(context.Cause(c.over), ErrMoved) }

// awaitHangUp reads on after a request to move. Closing with audio unread would reset
// the connection, and the last final and the request might never arrive.
func (c *session) awaitHangUp() {
	for c.moved() {
		if _, err := c.conn.Receive(); err != nil {
			return
		}
	}
}

func (c *session) greet(ctx context.Context, client *Client) error {
	s := client.server
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { c.conn.Close() })
	m, err := c.conn.Receive()
	keep()
	if err != nil {
		return err
	}
	var hello wire.Request
	if m.Binary || json.Unmarshal(m.Data, &hello) != nil || hello.Type != wire.TypeHello {
		return &refusal{code: transport.CloseBadMessage, reason: `the first message must be {"type":"hello"}; this server's dialect is captions`}
	}
	if hello.Version > wire.Version {
		return &refusal{code: transport.ClosePolicy, reason: fmt.Sprintf("this server speaks protocol %d, not %d; upgrade it", wire.Version, hello.Version)}
	}
	c.stream, err = client.newStream(s.Recognizer, s.Defaults.WithWire(hello.Settings), c.emit, c.notify)
	if err != nil {
		return &refusal{code: transport.ClosePolicy, reason: err.Error()}
	}
	c.expectOld(0, *hello.Backlog.Duration())
	info := s.Recognizer.Info()
	c.reply(wire.Reply{
		Type: wire.TypeReady, Version: wire.Version, Instance: s.Name, MaxMessage: s.MessageLimit(),
		Model: info.Model, PartialModel: info.PartialModel, Threads: info.Threads, Settings: c.stream.Config().Wire(),
	})
	return nil
}

// expectOld notes that some audio from a position on has been held up.
func (c *session) expectOld(position, audio time.Duration) {
	end := max(position+catchUpFactor*min(audio, time.Hour), c.oldUntil())
	c.backlogEnd.Store(int64(end))
	c.stream.KeepUntil(end)
}

func (c *session) oldUntil() time.Duration { return time.Duration(c.backlogEnd.Load()) }

func (c *session) read(messageLimit int) error {
	idle := time.AfterFunc(idleTimeout, func() {
		c.stop(&refusal{transport.CloseGoingAway, fmt.Sprintf("no message for %v", idleTimeout), true})
	})
	defer idle.Stop()
	var received time.Duration
	for c.over.Err() == nil {
		waiting := time.Now()
		m, err := c.conn.Receive()
		if errors.Is(err, transport.ErrTooBig) {
			return &refusal{code: transport.CloseTooBig, reason: fmt.Sprintf("a message was over %d bytes; use a smaller --chunk", messageLimit)}
		} else if err != nil {
			return err
		}
		idle.Reset(idleTimeout)
		next, err := c.accept(m)
		if err != nil {
			return err
		}
		if next == nil {
			continue
		}
		c.begun = true
		if late := time.Since(waiting) - length(len(next.pcm)); late > lateAudio {
			c.expectOld(received, min(late, c.maxBacklog))
		}
		received += length(len(next.pcm))
		if err := c.enqueue(*next, received <= c.oldUntil()); err != nil {
			return err
		}
	}
	return nil
}

// accept answers a message at once, and returns the work that it asks for.
func (c *session) accept(m transport.Message) (*job, error) {
	if m.Binary {
		number, pcm, err := wire.DecodeChunk(m.Data, make([]float32, 0, len(m.Data)/2))
		if err != nil {
			return nil, &refusal{code: transport.CloseBadMessage, reason: err.Error()}
		}
		c.post(wire.EncodeAck(number))
		return &job{pcm: pcm}, nil
	}
	var request wire.Request
	if err := json.Unmarshal(m.Data, &request); err != nil {
		return nil, &refusal{code: transport.CloseBadMessage, reason: "a text message must be a JSON object with a type"}
	}
	if request.Type == wire.TypeResume && !c.begun {
		var r wire.Resume
		if json.Unmarshal(m.Data, &r) != nil {
			return nil, &refusal{code: transport.CloseBadMessage, reason: "a resume needs text, and audio in base64"}
		}
		earlier := asr.Earlier{PCM: wire.AppendSamples(nil, r.Audio), Text: r.Text, Language: r.Language}
		return &job{earlier: &earlier}, nil
	}
	if request.Type != wire.TypeFlush && request.Type != wire.TypeEnd {
		return nil, nil // from a newer client
	}
	return &job{end: request.Type == wire.TypeEnd}, nil
}

func (c *session) enqueue(next job, old bool) error {
	for c.backlog() > c.maxBacklog && c.over.Err() == nil {
		if !old && !c.stream.Config().Wait {
			return &refusal{transport.CloseTryLater, fmt.Sprintf("over %v of audio is waiting; send it no faster than real time", c.maxBacklog), true}
		}
		time.Sleep(pollPeriod)
	}
	c.queued.Add(int64(len(next.pcm)))
	select {
	case c.jobs <- next:
	case <-c.over.Done():
	}
	return nil
}

// work ends without a flush when the server shuts down: that could halve a word
// that the client can still send whole elsewhere.
func (c *session) work(moving <-chan struct{}) error {
	var fed time.Duration
	for {
		select {
		case <-c.over.Done():
			return nil
		case <-moving:
			return ErrMoved
		case next := <-c.jobs:
			if next.earlier != nil {
				c.stream.resume(*next.earlier)
				continue
			}
			if next.pcm == nil {
				if err := c.flush(); err != nil || next.end {
					return cmp.Or(err, errEnded)
				}
				continue
			}
			for fed < c.oldUntil() && c.stream.Lag() > c.stream.Config().MaxLag/2 && c.over.Err() == nil {
				time.Sleep(pollPeriod)
			}
			c.stream.Feed(next.pcm)
			c.queued.Add(-int64(len(next.pcm)))
			fed += length(len(next.pcm))
		}
	}
}

func (c *session) flush() error {
	if err := c.stream.Flush(); err != nil {
		return &refusal{transport.CloseServerError, err.Error(), true}
	}
	return nil
}

func (c *session) backlog() time.Duration { return length(int(c.queued.Load())) }

func length(samples int) time.Duration { return time.Duration(samples) * time.Second / wire.Rate }

// reportLag also shows that the server is alive while it is too busy to read.
func (c *session) reportLag() {
	tick := time.NewTicker(statusPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			c.reply(wire.Reply{Type: wire.TypeStatus, Lag: wire.ToMicros(c.stream.Lag() + c.backlog())})
		case <-c.over.Done():
			return
		}
	}
}

func (c *session) emit(r asr.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	c.reply(r.Wire(c.seq))
}

func (c *session) notify(n asr.Note) {
	reply := wire.Reply{Type: wire.TypeNotice, Kind: n.Kind, Text: n.Text}
	if n.Kind == asr.NoteDropped || n.End > n.Start {
		reply.Start, reply.End = wire.ToSamples(n.Start), wire.ToSamples(n.End)
	}
	c.reply(reply)
}

func (c *session) reply(r wire.Reply) { c.encode(r, c.post) }

func (c *session) encode(r wire.Reply, deliver func([]byte)) {
	if data, err := json.Marshal(r); err != nil {
		c.stop(err)
	} else {
		deliver(data)
	}
}

func (c *session) post(data []byte) {
	select {
	case c.replies <- data:
	default:
		c.stop(errors.New("the client is not reading"))
		c.conn.Close()
	}
}

func (c *session) write() {
	for {
		select {
		case r := <-c.replies:
			c.send(r)
		case <-c.over.Done():
			for len(c.replies) > 0 {
				c.send(<-c.replies)
			}
			c.sayGoodbye(context.Cause(c.over))
			return
		}
	}
}

func (c *session) sayGoodbye(cause error) {
	if errors.Is(cause, ErrMoved) {
		c.encode(wire.Reply{Type: wire.TypeError, Kind: c.farewellKind, Text: cause.Error(), Retry: true}, c.send)
		c.conn.Goodbye(transport.CloseGoingAway, cause.Error())
	} else if refused, ok := errors.AsType[*refusal](cause); ok {
		c.encode(wire.Reply{Type: wire.TypeError, Text: refused.reason, Retry: refused.retry}, c.send)
		c.conn.Goodbye(refused.code, refused.reason)
	} else if errors.Is(cause, errEnded) {
		c.encode(wire.Reply{Type: wire.TypeDone}, c.send)
		c.conn.Goodbye(transport.CloseNormal, "")
	}
}

func (c *session) send(data []byte) {
	if err := c.conn.Send(transport.Message{Data: data}); err != nil {
		c.stop(err)
	}
}
