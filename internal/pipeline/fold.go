package pipeline

import (
	"sync"

	"captions/ledger"
)

// sinkBacklog is some minutes of updates: a slow disk or terminal must delay neither the run nor another sink.
const sinkBacklog = 4096

// A fold analyses a run's events once, and gives every update to each sink in order, on a goroutine of its own.
type fold struct {
	analysis   ledger.Analysis
	queues     []chan *ledger.Update
	sinks      sync.WaitGroup
	companions []companion
	// dismissed means that the companions have had their last update.
	dismissed bool
}

func newFold(cfg *Config, sinks []func(ledger.Update)) *fold {
	f := &fold{analysis: ledger.Analysis{Brief: cfg.Brief}}
	for _, work := range cfg.Companions {
		f.companions = append(f.companions, companion{work, make(chan ledger.Update, sinkBacklog)})
	}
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

// revise returns add, behind Config.Revise.
func (f *fold) revise(revise func(ledger.Event) []ledger.Event) func(ledger.Event) {
	if revise == nil {
		return f.add
	}
	return func(e ledger.Event) {
		for _, revised := range revise(e) {
			f.add(revised)
		}
	}
}

func (f *fold) add(e ledger.Event) {
	if e.Type == typeLastText {
		for _, c := range f.companions {
			close(c.updates)
		}
		f.dismissed = true
		return
	}
	update := f.analysis.Update(e)
	for _, queue := range f.queues {
		queue <- &update
	}
	if !f.dismissed {
		for _, c := range f.companions {
			c.updates <- update
		}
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
