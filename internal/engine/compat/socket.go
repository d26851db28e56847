package compat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/transport"
)

const (
	// readAhead is how many messages may wait, so that pings are answered while a final is made.
	readAhead = 64
	// A client this far ahead of real time causes its own lag, which then says nothing of the server.
	burst = 2 * time.Second
	// closeWait is how long a client has to answer a close.
	closeWait = 500 * time.Millisecond
	// idleTimeout frees the place of a client that vanished without closing.
	idleTimeout = 5 * time.Minute
)

var errEnded = errors.New("the client ended the stream")

// A format is one protocol's side of a socket. Its methods are called one at a time.
type format interface {
	// receive acts on a message. An error ends the connection; errEnded does so in good order.
	receive(transport.Message) error
	// finish sends the text of all the audio received, before the server shuts down.
	finish() error
	// complain tells the client of a fault.
	complain(*fault)
}

// A socket joins a client's WebSocket to a stream.
type socket struct {
	service *Service
	client  *server.Client
	conn    transport.Conn
	over    context.Context
	stop    context.CancelCauseFunc

	stream      server.Stream
	closeStream func()
	fed         atomic.Int64 // samples, to this stream and those before it

	// mu guards conn's writes, and what a format shares with its stream's goroutine.
	mu sync.Mutex
	// ahead is how far the audio had outrun the clock at fedAt.
	ahead time.Duration
	fedAt time.Time
}

// newSocket must be followed by close.
func (s *Service) newSocket(c *server.Client, r *http.Request) (*socket, error) {
	if !websocket.IsWebSocketUpgrade(r) {
		return nil, invalid("", "this route takes only a WebSocket; post files to /v1/audio/transcriptions")
	}
	k := &socket{service: s, client: c, closeStream: func() {}}
	k.over, k.stop = context.WithCancelCause(context.Background())
	return k, nil
}

func (k *socket) close() {
	k.stop(nil)
	k.closeStream()
}

// open returns a stream whose watcher is called with mu held.
func (k *socket) open(cfg engine.StreamConfig, w engine.Watcher) (server.Stream, error) {
	return watched{Model: k.service.Transcriber, watcher: engine.Watcher{
		Began: func(at time.Duration) { k.locked(func() { w.Began(at) }) },
		Read: func(r engine.Reading) {
			if k.over.Err() == nil { // a final whose decoding failed must not pass for silence
				k.locked(func() { w.Read(r) })
			}
		},
	}}.open(k.client, cfg, k.stop)
}

// use puts a stream in the place of the last.
func (k *socket) use(stream server.Stream) {
	k.closeStream()
	k.stream, k.closeStream = stream, closeWith(k.over, stream.Close)
}

func (k *socket) locked(work func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	work()
}

func (k *socket) position() time.Duration { return length(k.fed.Load()) }

func (k *socket) feed(pcm []float32) {
	k.fed.Add(int64(len(pcm)))
	// Audio counts for less than its length, so that a burst is forgotten once a client is back to real time.
	k.locked(func() {
		k.ahead = min(max(0, k.ahead-time.Since(k.fedAt))+length(int64(len(pcm)))*3/4, 2*burst)
		if k.fedAt = time.Now(); k.ahead > burst {
			k.stream.KeepUntil(k.position())
		}
	})
	k.stream.Feed(pcm)
}

func (k *socket) flush() error {
	if err := k.stream.Flush(); err != nil {
		return serverFault(err.Error())
	}
	return context.Cause(k.over)
}

// accept upgrades the connection. A browser, which gives its key as a subprotocol, must get one of them back.
func (k *socket) accept(w http.ResponseWriter, r *http.Request, subprotocols ...string) (err error) {
	for _, offered := range websocket.Subprotocols(r) {
		if slices.Contains(subprotocols, offered) {
			w.Header().Set("Sec-WebSocket-Protocol", offered)
		}
	}
	k.conn, err = transport.Accept(w, r, k.service.Server.MessageLimit())
	return err
}

// send needs mu.
func send[T any](k *socket, message T) {
	defer time.AfterFunc(stallTimeout, func() {
		k.stop(errors.New("the client is not reading"))
		k.conn.Close()
	}).Stop()
	data, err := json.Marshal(message)
	if err == nil {
		err = k.conn.Send(transport.Message{Data: data})
	}
	if err != nil {
		k.stop(err)
	}
}

// serve runs until the connection is over, and says goodbye.
func (k *socket) serve(f format) error {
	// Closing with audio unread would reset the connection, and the last results could be lost with it.
	var reader sync.WaitGroup
	defer func() {
		defer time.AfterFunc(closeWait, func() { k.conn.Close() }).Stop()
		reader.Wait()
		k.conn.Close()
	}()
	defer context.AfterFunc(k.client.Context(), func() {
		k.stop(cutShort)
		time.AfterFunc(closeWait, func() { k.conn.Close() }) // a write may be stuck
	})()
	messages := make(chan transport.Message, readAhead)
	reader.Go(func() { k.stop(k.read(messages)) })
	k.stop(k.work(f, messages))
	k.closeStream()

	err := context.Cause(k.over)
	if fault, ok := errors.AsType[*fault](err); ok {
		f.complain(fault)
		k.conn.Goodbye(fault.closeCode, fault.text)
		return told{fault}
	}
	if errors.Is(err, errEnded) {
		k.conn.Goodbye(transport.CloseNormal, "")
		return nil
	}
	return err
}

func (k *socket) read(messages chan<- transport.Message) error {
	for {
		m, err := k.conn.Receive()
		if errors.Is(err, transport.ErrTooBig) {
			return &fault{code: "message_too_large", closeCode: transport.CloseTooBig, text: fmt.Sprintf(
				"a message was over %d bytes; send the audio in smaller pieces", k.service.Server.MessageLimit())}
		} else if err != nil {
			return err
		}
		select {
		case messages <- m:
		case <-k.over.Done():
		}
	}
}

func (k *socket) work(f format, messages <-chan transport.Message) error {
	idle := time.NewTimer(idleTimeout)
	defer idle.Stop()
	for {
		select {
		case m := <-messages:
			if err := f.receive(m); err != nil {
				return err
			}
			idle.Reset(idleTimeout)
		case <-k.client.Moving():
			for range len(messages) {
				if err := f.receive(<-messages); err != nil {
					return err
				}
			}
			if err := f.finish(); err != nil {
				return err
			}
			return shuttingDown
		case <-idle.C:
			return &fault{code: "session_expired", closeCode: transport.CloseGoingAway,
				text: fmt.Sprintf("no message for %v", idleTimeout)}
		case <-k.over.Done():
			return nil
		}
	}
}
