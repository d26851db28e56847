//go:build unix

// Package cputime reads how much processor time has been used.
package cputime

import (
	"syscall"
	"time"
)

// Process returns the CPU time of this process.
func Process() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
