package experiments

import (
	"os"
	"testing"
)

func TestRemoveSparesAnExperimentInUse(t *testing.T) {
	l := newLab(t, "net-delay", "0s", "100ms")
	l.Record.Rounds = 2
	l.OnTake = func(Take) {
		if err := l.Store.Remove(l.Record); err == nil || !l.Store.Running(l.Record.ID) {
			t.Error("it was removed between two runs")
		}
	}
	l.replay(t)

	open, err := l.Store.Archive.Create("open")
	if err != nil {
		t.Fatal(err)
	}
	l.Record.Abandoned = []string{"open"}
	err = l.Store.Remove(l.Record)
	if ids, _ := l.Store.Archive.IDs(); err == nil || len(ids) != 5 {
		t.Errorf("with a run being written: %v, and %d runs are left", err, len(ids))
	}

	open.Close()
	err = l.Store.Remove(l.Record)
	if left, _ := os.ReadDir(l.Store.dir()); err != nil || len(left) > 0 {
		t.Errorf("once it has ended: %v, and %v is left", err, left)
	}
}
