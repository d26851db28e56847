package web

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
)

// A pipeWriter hands a handler one end of a pipe, on which time can be virtual.
type pipeWriter struct {
	http.ResponseWriter
	conn net.Conn
}

func (w pipeWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return w.conn, bufio.NewReadWriter(bufio.NewReader(w.conn), bufio.NewWriter(w.conn)), nil
}

func TestOnlyAViewerThatIsStuckOrSilentIsDropped(t *testing.T) {
	const talk = 5 * time.Minute
	stays := map[string]time.Duration{"stuck": 10 * time.Second, "silent": 40 * time.Second, "well": talk}
	for kind, want := range stays {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			go func() {
				dialer := websocket.Dialer{NetDial: func(string, string) (net.Conn, error) { return far, nil }}
				socket, response, err := dialer.Dial("ws://localhost/", nil)
				if err != nil {
					t.Error(err)
					return
				}
				response.Body.Close()
				if kind == "silent" {
					socket.SetPingHandler(func(string) error { return nil })
				}
				for kind != "stuck" && err == nil {
					_, _, err = socket.ReadMessage()
				}
			}()
			request, err := http.ReadRequest(bufio.NewReader(near))
			if err != nil {
				t.Fatal(err)
			}
			var viewed topic
			defer time.AfterFunc(talk, viewed.end).Stop()
			start := time.Now()
			viewed.ServeHTTP(pipeWriter{httptest.NewRecorder(), near}, request)
			if got := time.Since(start); got != want {
				t.Errorf("a viewer that is %s stayed for %v, want %v", kind, got, want)
			}
		})
	}
}
