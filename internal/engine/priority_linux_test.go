package engine

import (
	"syscall"
	"testing"
)

func TestOnlyTheWorkHasLowPriority(t *testing.T) {
	nice := func(thread int) int {
		inverted, err := syscall.Getpriority(syscall.PRIO_PROCESS, thread)
		if err != nil {
			t.Error(err)
		}
		return 20 - inverted
	}
	usual := nice(syscall.Getpid())
	for range 50 {
		var during int
		atLowPriority(func() { during = nice(0) })
		if own, main := nice(0), nice(syscall.Getpid()); during != 19 || own != usual || main != usual {
			t.Fatalf("nice %d for the work; %d and %d after it, from %d", during, own, main, usual)
		}
	}
}
