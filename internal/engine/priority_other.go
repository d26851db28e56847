//go:build !linux

package engine

const threadsHavePriority = false

func atLowPriority(work func()) { work() }
