package asr

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseOfOursIsNeitherADeadServerNorAFinishedOne(t *testing.T) {
	for gap, wantOver := range map[time.Duration]bool{tickPeriod: true, 20 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			s := &stream{kit: &Kit{ended: began, lastHeard: began}}
			s.heard, s.pongs = began, true
			time.Sleep(20 * time.Second)
			s.allowForPause(gap)
			s.kit.now = time.Now()
			if dead, done := s.check(), s.kit.DoneIfSettled(); (dead != nil) != wantOver || (done != nil) != wantOver {
				t.Errorf("%v after the last tick: %v, and %v", gap, dead, done)
			}
		})
	}
}
