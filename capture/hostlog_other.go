//go:build !linux

package capture

import "io"

// Only the Linux hosts print.
func logHost(io.Writer) (stop func()) { return func() {} }
func divertStderr()                   {}
