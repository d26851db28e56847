package transport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// ContentType marks a request or response whose body is a stream of frames.
const ContentType = "application/vnd.captions.frames"

// dialHTTP starts one POST whose body and answer stream at the same time.
func dialHTTP(ctx context.Context, t Target) (Conn, error) {
	requestCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	body, out := io.Pipe()
	client := t.Client()
	// net/http does not report a lost connection while it waits for more of the body.
	client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := t.dialLink(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return closingConn{conn, out}, nil
	}
	closeAll := func() error {
		cancel()
		client.CloseIdleConnections()
		return errors.Join(out.Close(), body.Close())
	}
	keep := context.AfterFunc(ctx, func() { _ = closeAll() })
	defer keep()

	request, err := t.NewRequest(requestCtx, body)
	if err != nil {
		return nil, errors.Join(err, closeAll())
	}
	request.Header.Set("Content-Type", ContentType)
	response, err := client.Do(request) // cancel closes the body
	if err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), WithoutURL(err)), closeAll())
	}
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != ContentType {
		return nil, errors.Join(Refusal(response), closeAll())
	}
	return newFrames(response.Body, out, closeAll, MaxMessage, t.OnPong), nil
}

// closingConn closes a request's body along with its connection.
type closingConn struct {
	net.Conn
	body io.Closer
}

func (c closingConn) Close() error { return errors.Join(c.body.Close(), c.Conn.Close()) }

// Accept turns a WebSocket upgrade or a streamed POST into a Conn, which lasts
// until the handler returns. It leaves checking the origin to the caller, and
// has answered the request if it fails.
func Accept(w http.ResponseWriter, r *http.Request, messageLimit int) (Conn, error) {
	if websocket.IsWebSocketUpgrade(r) {
		return acceptWebSocket(w, r, messageLimit)
	}
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != ContentType {
		err := errors.New("expected a WebSocket upgrade, or a POST of " + ContentType)
		Refuse(w, http.StatusBadRequest, err.Error())
		return nil, err
	}
	control := http.NewResponseController(w)
	w.Header().Set("Content-Type", ContentType)
	w.Header().Set("Connection", "close")
	if err := errors.Join(control.EnableFullDuplex(), control.Flush()); err != nil {
		return nil, err
	}
	unblock := func() error {
		// The write deadline leaves time for a goodbye that is on its way.
		return errors.Join(control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now().Add(goodbyeTimeout)))
	}
	return newFrames(r.Body, flusher{w, control}, unblock, messageLimit, nil), nil
}

// Refuse answers a request without waiting for its body, which may never end.
func Refuse(w http.ResponseWriter, status int, reason string) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // fails only where nothing would wait
	w.Header().Set("Connection", "close")
	http.Error(w, reason, cmp.Or(status, http.StatusBadRequest))
}

type flusher struct {
	w       io.Writer
	control *http.ResponseController
}

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, f.control.Flush()
}
