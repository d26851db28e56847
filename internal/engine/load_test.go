package engine

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestCostFollowsSpeechAndReturnsToItsCalibration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &meter{calibrated: 0.2}
		expect := func(when string, want float64) {
			if got := m.cost(); math.Abs(got-want) > 0.02 {
				t.Errorf("%s: cost %.3f, want %.3f", when, got, want)
			}
		}
		expect("before any speech", 0.2)
		for range 120 { // ten streams, whose partials take more than they would in a crowd
			m.add(phrasePass, 5*time.Second, 4*time.Second)
			m.add(partialPass, 4*time.Second, 6*time.Second)
			time.Sleep(time.Second)
		}
		expect("in speech", 0.5+crowdedShare)
		time.Sleep(loadMemory / 2)
		expect("in a pause", 0.6)
		time.Sleep(10 * loadMemory)
		expect("after a long silence", 0.2)
	})
}
