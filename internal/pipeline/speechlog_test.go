package pipeline

import (
	"testing"
	"time"

	"captions/capture"
)

func TestShortWordAfterACutIsSentAgain(t *testing.T) {
	const final, end = 2 * time.Second, 2250 * time.Millisecond
	for cut, want := range map[bool]time.Duration{true: final, false: end} {
		for _, edgeFirst := range []bool{true, false} {
			b := &backlog{}
			b.addEdges([]capture.Edge{{Speech: true}})
			if edgeFirst {
				b.addEdges([]capture.Edge{{Pos: end}})
			}
			b.addText(new(final), cut, false)
			b.addEdges([]capture.Edge{{Pos: end}})
			if from, owed := b.firstUnsettled(); from != want || owed != cut {
				t.Errorf("cut %v, edge first %v: would send from %v (%v), want %v", cut, edgeFirst, from, owed, want)
			}
		}
	}
}
