// Package oserror tells kinds of failure apart on every system. On Windows
// syscall.ENOSPC and its like exist, but no call returns them.
package oserror

import (
	"errors"
	"runtime"
	"syscall"
)

// Windows's numbers.
const (
	errorHandleDiskFull   syscall.Errno = 39
	errorBrokenPipe       syscall.Errno = 109
	errorDiskFull         syscall.Errno = 112
	errorModNotFound      syscall.Errno = 126
	errorNoData           syscall.Errno = 232
	errorPipeNotConnected syscall.Errno = 233
	errorNetnameDeleted   syscall.Errno = 64
	wsaConnAborted        syscall.Errno = 10053
	wsaConnReset          syscall.Errno = 10054
)

// DiskFull reports whether a write found no space.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || onWindows(err, errorDiskFull, errorHandleDiskFull)
}

// PeerGone reports whether the other end of a pipe or a connection was closed.
func PeerGone(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) ||
		onWindows(err, errorBrokenPipe, errorNoData, errorPipeNotConnected,
			errorNetnameDeleted, wsaConnAborted, wsaConnReset)
}

// MissingDLL reports whether Windows could not find a library, or one that it needs.
func MissingDLL(err error) bool { return onWindows(err, errorModNotFound) }

func onWindows(err error, numbers ...syscall.Errno) bool {
	for _, number := range numbers {
		if runtime.GOOS == "windows" && errors.Is(err, number) {
			return true
		}
	}
	return false
}
