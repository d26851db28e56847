package transport

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// A quietConn reads and writes without telling Go's scheduler of a system call.
// Its socket never blocks, so there is nothing to tell; yet in an idle process
// each telling wakes the runtime's monitor thread, which then polls. With a chunk
// and a receipt every 20 ms, that was half of all wake-ups.
type quietConn struct {
	net.Conn
	raw syscall.RawConn
}

// quiet returns conn, made cheaper where that is possible.
func quiet(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return quietConn{conn, raw}
		}
	}
	return conn
}

func (c quietConn) Read(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	var errno syscall.Errno
	err = c.raw.Read(func(fd uintptr) (done bool) {
		n, errno = transfer(syscall.SYS_READ, fd, p)
		return errno != syscall.EAGAIN
	})
	if err = c.explain("read", err, errno); err == nil && n == 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c quietConn) Write(p []byte) (n int, err error) {
	var errno syscall.Errno
	err = c.raw.Write(func(fd uintptr) (done bool) {
		for errno = 0; n < len(p) && errno == 0; {
			var written int
			written, errno = transfer(syscall.SYS_WRITE, fd, p[n:])
			n += written
		}
		return errno != syscall.EAGAIN
	})
	return n, c.explain("write", err, errno)
}

// CloseWrite lets package http finish a refusal before it closes the connection.
func (c quietConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func transfer(call, fd uintptr, p []byte) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
		if errno == 0 {
			return int(n), 0
		} else if errno != syscall.EINTR {
			return 0, errno
		}
	}
}

// explain words a failure as package net does.
func (c quietConn) explain(op string, err error, errno syscall.Errno) error {
	if failure, ok := err.(*net.OpError); ok { //nolint:errorlint // RawConn returns it bare
		failure.Op = op
	}
	if err != nil || errno == 0 {
		return err
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError(op, errno)}
}
