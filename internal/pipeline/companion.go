package pipeline

import (
	"context"
	"sync"

	"captions/internal/finetime"
	"captions/ledger"
)

// A Companion works beside a run, and adds events to its ledger and its fold. It gets every update, its own
// included, and must keep reading them. Their channel closes after the last final. It may go on recording, from
// any goroutine, until it returns, and only then does the run end. ctx ends if the run is abandoned.
type Companion func(ctx context.Context, updates <-chan ledger.Update, record func(ledger.Event))

// typeLastText tells the fold that the server has no more to say. It reaches no sink.
const typeLastText ledger.Type = "last text"

// accompany starts the companions. finish closes their updates, and waits for them.
func (f *fold) accompany(ctx context.Context, recorder *ledger.Recorder) (finish func()) {
	var working sync.WaitGroup
	record := func(e ledger.Event) { recorder.Record(finetime.Now(), e) }
	for _, c := range f.companions {
		working.Go(func() {
			c.work(ctx, c.updates, record)
			for range c.updates { // one that gave up must not hold up the fold
			}
		})
	}
	return func() {
		record(ledger.Event{Type: typeLastText})
		working.Wait()
	}
}

type companion struct {
	work    Companion
	updates chan ledger.Update
}
