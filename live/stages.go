package live

import (
	"slices"

	"captions/internal/subtitle"
)

// A Stage stands between a run and its outputs, on a goroutine of its own. It
// passes every update from in to out, in order, and returns when in is closed
// and it has nothing more to send. It may put another Caption on an update, and
// may add updates that have only a Caption, such as a translation on a track of
// its own. All else that an update points to is shared, and must not be changed.
type Stage func(in <-chan Update, out chan<- Update)

// stabilize holds back the words of a partial until further partials agree on them.
func stabilize(stability int) Stage {
	return func(in <-chan Update, out chan<- Update) {
		stabilizer := subtitle.Stabilizer{Stability: stability}
		for u := range in {
			if u.Caption != nil {
				shown := *u.Caption
				shown.Text = stabilizer.Add(shown.Utterance, shown.Text, shown.Final)
				u.Caption = &shown
			}
			out <- u
		}
	}
}

// startStages joins the stages to the callbacks. Once in is closed, done closes after the last callback.
func (o *Options) startStages(builtin ...Stage) (in chan<- Update, done <-chan struct{}) {
	first, finished := make(chan Update), make(chan struct{})
	last := first
	for _, stage := range slices.Concat(builtin, o.Stages) {
		from, to := last, make(chan Update)
		go func() {
			defer close(to)
			stage(from, to)
		}()
		last = to
	}
	go func() {
		defer close(finished)
		for u := range last {
			o.deliver(u)
		}
	}()
	return first, finished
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
