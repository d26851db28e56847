package engine

import (
	"runtime"
	"syscall"
)

// threadsHavePriority is true where one thread of a process can be given a lower priority than the rest.
const threadsHavePriority = true

// atLowPriority calls work on a thread that runs only when others leave it a core. That cannot be undone
// without privileges, so the thread stays locked, and ends with its goroutine.
func atLowPriority(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if syscall.Gettid() == syscall.Getpid() { // the main thread never ends, and stands for the process
			defer runtime.UnlockOSThread()
			atLowPriority(work)
			return
		}
		const lowest = 19
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, syscall.Gettid(), lowest) // if refused, the work is still wanted
		work()
	}()
	<-done
}
