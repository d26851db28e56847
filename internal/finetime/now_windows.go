package finetime

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	perSecond = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())

	origin, originCount = nextTick(), query(counter)
)

// nextTick waits for time.Now to step, which is the moment when it is right.
// It first shortens that step from 15.6 ms, since Go's timers fall due by it.
func nextTick() time.Time {
	_ = windows.TimeBeginPeriod(1)
	for before := time.Now(); ; {
		if now := time.Now(); now.After(before) {
			return now
		}
	}
}

// query cannot fail, and does not allocate: the audio callback reads the clock.
func query(procedure uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(procedure, uintptr(unsafe.Pointer(&value)))
	return value
}

// Now returns the present, by the performance counter.
func Now() time.Time {
	if now := time.Now(); now == now.Round(0) { //nolint:staticcheck // only virtual time has no monotonic reading
		return now
	}
	count := query(counter) - originCount
	return origin.Add(time.Duration(count/perSecond*1e9 + count%perSecond*1e9/perSecond))
}
