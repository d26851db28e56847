package engine

import (
	"testing"
	"time"
)

func TestOneShortPassDoesNotStopThePartials(t *testing.T) {
	s := &Stream{cfg: StreamConfig{MaxLag: 3 * time.Second}}
	s.pace.add(150*time.Millisecond, 300*time.Millisecond)
	if s.adapt(0); s.pace.economy != noEconomy {
		t.Errorf("economy %d after one pass", s.pace.economy)
	}
	s.pace.add(time.Second, 2*time.Second)
	if s.adapt(0); s.pace.economy != noPartials {
		t.Errorf("economy %d with a decoder that is really slow", s.pace.economy)
	}
}
