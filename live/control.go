package live

import (
	"errors"

	"captions/ledger"
)

// ErrNotRunning is the answer to an edit before a run has begun to listen, or after it has ended.
var ErrNotRunning = errors.New("captions are not running")

// A Control steers the run whose Options hold it. The zero value is ready to use, for one run at a time.
type Control struct{}

// Apply makes an edit, or returns why not in words for the operator. Any goroutine may call it.
// The edit then comes to every output as an Update.
func (c *Control) Apply(ledger.Edit) error { return ErrNotRunning }
