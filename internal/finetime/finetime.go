// Package finetime is the one clock from which every stamp comes.
//
// It is time.Now, except on Windows, where that steps by 0.5 to 15.6 ms. There
// the two can differ by such a step, so a wait is never measured from one to the other.
package finetime

import "time"

// Since returns the time that has passed since t.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until returns the time that is left until t.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Wait returns true once Now has reached due, or false if cancel is closed first.
func Wait(due time.Time, cancel <-chan struct{}) bool {
	for {
		select {
		case <-cancel:
			return false
		case <-time.After(Until(due)):
		}
		if Until(due) <= 0 { // timers follow time.Now, so on Windows one can be early
			return true
		}
	}
}

// coarse is the least step that shows in a wait given to a tenth of a millisecond.
const coarse = 100 * time.Microsecond

// step is found at the start, since virtual time would stand still meanwhile.
var step = stepOf(Now)

// CoarseStep returns the clock's step if that is large enough to blur a wait, and otherwise 0.
func CoarseStep() time.Duration {
	if step < coarse {
		return 0
	}
	return step
}

// stepOf takes the least of a few steps, as the process may be set aside during one.
func stepOf(now func() time.Time) time.Duration {
	least := time.Hour
	for range 5 {
		from, step := now(), time.Duration(0)
		for step <= 0 {
			step = now().Sub(from)
		}
		least = min(least, step)
	}
	return least
}
