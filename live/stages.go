package live

import (
	"errors"
	"fmt"
	"slices"

	"captions/internal/plain"
	"captions/ledger"
)

// A Stage stands between a run and its outputs, on a goroutine of its own. It
// passes every update from in to out, in order, and returns when in is closed
// and it has nothing more to send. It may put another Caption on an update, and
// may add updates that have only a Caption, such as a translation on a track of
// its own. All else that an update points to is shared, and must not be changed.
//
// It must not close out. If it returns early, the ledger is still written, but
// the callbacks get no more, and the run ends with an error that says so.
type Stage func(in <-chan Update, out chan<- Update)

// stabilize holds back the words of a partial until further partials agree on them.
func stabilize(stability int) Stage {
	return func(in <-chan Update, out chan<- Update) {
		stabilizer := ledger.Stabilizer{Stability: stability}
		for u := range in {
			if u.Caption != nil && u.Caption.Track == "" {
				shown := *u.Caption
				shown.Text = stabilizer.Add(shown.Utterance, plain.Line(shown.Text), shown.Final)
				u.Caption = &shown
			}
			out <- u
		}
	}
}

// startStages joins the stages to the callbacks. finish closes in, and returns after the last callback.
func (o *Options) startStages(builtin ...Stage) (in chan<- Update, finish func() error) {
	stages := slices.Concat(builtin, o.Stages)
	first, failures := make(chan Update), make([]error, len(stages))
	last := first
	for i, stage := range stages {
		from, to := last, make(chan Update)
		go func() {
			defer close(to)
			stage(from, to)
			for range from {
				failures[i] = fmt.Errorf("the function in Options.Stages[%d] returned early, so later captions "+
					"were not delivered; it must read until its input is closed", i-len(builtin))
			}
		}()
		last = to
	}
	delivered := make(chan struct{})
	go func() {
		defer close(delivered)
		for u := range last {
			o.deliver(u)
		}
	}()
	return first, func() error {
		close(first)
		<-delivered
		return errors.Join(failures...)
	}
}

func (o *Options) deliver(u Update) {
	if o.OnUpdate != nil {
		o.OnUpdate(u)
	}
	if o.OnCaption != nil && u.Caption != nil {
		o.OnCaption(*u.Caption)
	}
	if o.OnUtterance != nil {
		for _, timed := range u.Timed {
			o.OnUtterance(timed)
		}
	}
}
