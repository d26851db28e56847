// Package until ties a context to a channel.
package until

import "context"

// Closed returns a context that ends with parent, or when stop is closed.
func Closed(parent context.Context, stop <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
