package finetime

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheClockIsFine(t *testing.T) {
	t.Logf("it steps by %v, and time.Now by %v", step, stepOf(time.Now))
	if CoarseStep() != 0 {
		t.Errorf("it steps by %v", step)
	}
	var last time.Time
	if n := testing.AllocsPerRun(100, func() { last = Now() }); n != 0 {
		t.Errorf("the reading %v allocates %v times", last, n)
	}
}

func TestACoarseClockIsFoundOut(t *testing.T) {
	const tick = 15625 * time.Microsecond
	var passed time.Duration
	got := stepOf(func() time.Time {
		passed += time.Millisecond
		return time.Time{}.Add(passed.Truncate(tick))
	})
	if got != tick {
		t.Errorf("a step of %v", got)
	}
}

func TestWaitIsNeverEarly(t *testing.T) {
	for i := range 20 {
		due := Now().Add(time.Duration(i) * 300 * time.Microsecond)
		if !Wait(due, nil) || Until(due) > 0 {
			t.Fatalf("it returned %v early", Until(due))
		}
	}
}

func TestTheClockFollowsVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, cancel := Now(), make(chan struct{})
		time.AfterFunc(90*time.Minute, func() { close(cancel) })
		if !Wait(began.Add(time.Hour), cancel) || Since(began) != time.Hour {
			t.Errorf("an hour took %v", Since(began))
		}
		if Wait(began.Add(2*time.Hour), cancel) || !Now().Equal(time.Now()) || Since(began) != 90*time.Minute {
			t.Errorf("cancelled after %v", Since(began))
		}
	})
}
