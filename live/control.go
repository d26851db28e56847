package live

import (
	"errors"
	"sync"

	"captions/ledger"
)

// ErrNotRunning is the answer to an edit before a run has begun to listen, or after it has ended.
var ErrNotRunning = errors.New("captions are not running")

// A Control steers the run whose Options hold it. The zero value is ready to use, for one run at a time.
type Control struct {
	mu sync.Mutex
	// forward is nil outside a run.
	forward func(ledger.Edit) error
}

// Apply makes an edit, or returns why not in words for the operator. Any goroutine may call it.
// The edit then comes to every output as an Update. Pausing twice is no error, and no second edit.
func (c *Control) Apply(edit ledger.Edit) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.forward == nil {
		return ErrNotRunning
	}
	return c.forward(edit)
}

// steer sends the edits that follow to forward. It waits for one that is under way.
func (c *Control) steer(forward func(ledger.Edit) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forward = forward
}
