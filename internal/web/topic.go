package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"sync/atomic"
)

// A topic sends its latest state to each viewer.
type topic struct {
	stream
	state atomic.Pointer[[]byte]
}

func publish[T any](t *topic, state *T) error {
	data, err := json.Marshal(state)
	if err == nil && !bytes.Equal(data, t.latest()) {
		t.state.Store(&data)
		t.wake()
	}
	return err
}

func (t *topic) latest() []byte {
	if state := t.state.Load(); state != nil {
		return *state
	}
	return []byte("null") // the run has not started
}

func (t *topic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.serve(w, r, func() ([]byte, bool) { return t.latest(), false })
}
