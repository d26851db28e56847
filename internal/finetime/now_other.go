//go:build !windows

package finetime

import "time"

// Now returns the present.
func Now() time.Time { return time.Now() }
