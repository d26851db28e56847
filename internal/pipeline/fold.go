package pipeline

import (
	"sync"

	"captions/ledger"
)

// sinkBacklog is some minutes of updates: a slow disk or terminal must delay neither the run nor another sink.
const sinkBacklog = 4096

// A fold analyses a run's events once, and gives every update to each sink in order, on a goroutine of its own.
type fold struct {
	analysis ledger.Analysis
	queues   []chan *ledger.Update
	sinks    sync.WaitGroup
}

func newFold(brief bool, sinks []func(ledger.Update)) *fold {
	f := &fold{analysis: ledger.Analysis{Brief: brief}}
	for _, sink := range sinks {
		queue := make(chan *ledger.Update, sinkBacklog)
		f.queues = append(f.queues, queue)
		f.sinks.Go(func() {
			for update := range queue {
				sink(*update)
			}
		})
	}
	return f
}

func (f *fold) add(e ledger.Event) {
	update := f.analysis.Update(e)
	for _, queue := range f.queues {
		queue <- &update
	}
}

// finish waits until every sink has taken the last update.
func (f *fold) finish() *ledger.Run {
	for _, queue := range f.queues {
		close(queue)
	}
	f.sinks.Wait()
	return f.analysis.Finish()
}
