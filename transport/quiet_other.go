//go:build !linux

package transport

import "net"

// quiet returns conn; only on Linux can it be made cheaper.
func quiet(conn net.Conn) net.Conn { return conn }
