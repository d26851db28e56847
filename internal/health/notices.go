package health

import (
	"fmt"
	"slices"
	"time"

	"captions/ledger"
)

// A Notice is something that happened in a run, as a phrase in lower case.
type Notice struct {
	Text string
	// Bad is false for a recovery.
	Bad bool
}

// Notices turns a run's updates into notices. The zero value is ready.
type Notices struct {
	outages []ledger.Outage
	// flapping holds the outages whose part went away a second time. Their next notice is that of catching up.
	flapping []ledger.Outage
}

// Add returns what is new in the run's next update.
func (n *Notices) Add(u *ledger.Update) []Notice {
	var news []Notice
	var about string // the input, among several
	say := func(bad bool, format string, args ...any) {
		news = append(news, Notice{ledger.OfInput(about, fmt.Sprintf(format, args...)), bad})
	}
	for _, was := range n.outages {
		if !slices.ContainsFunc(u.Outages, sameAs(was)) && was.End != nil {
			say(false, "caught up. %v", was)
			n.flapping = slices.DeleteFunc(n.flapping, sameAs(was))
		}
	}
	for _, o := range u.Outages {
		about = o.Input
		i := slices.IndexFunc(n.outages, sameAs(o))
		wasAway := i >= 0 && n.outages[i].End == nil
		switch {
		case slices.ContainsFunc(n.flapping, sameAs(o)):
		case o.End == nil && !wasAway && i >= 0:
			n.flapping = append(n.flapping, o)
			say(true, "%s again, before the captions had caught up: %s", Lacking(o.Part), cause(o, &u.Event))
		case o.End == nil && !wasAway:
			say(true, "%s: %s", Lacking(o.Part), cause(o, &u.Event))
		case o.End == nil, i >= 0 && *o.End == end(n.outages[i]):
		case o.Part == ledger.PartProcess:
			say(true, "this program was paused for %.1f s", o.Length/1000)
		case u.Event.Connection != nil:
			say(false, "connected to %s after %.1f s", u.Event.Connection.Server, o.Length/1000)
		default:
			say(false, "the %s is back after %.1f s", o.Part, o.Length/1000)
		}
	}
	n.outages, about = u.Outages, u.Input

	switch e := &u.Event; e.Type {
	case ledger.TypeSwitch:
		say(true, "switching from %s to %s: %s", e.Switch.From, e.Switch.To, e.Switch.Trigger)
	case ledger.TypeEdit:
		switch e.Edit.Kind {
		case ledger.EditPause:
			say(false, "captions are paused")
		case ledger.EditResume:
			say(false, "captions have resumed")
		}
	case ledger.TypeLost:
		amount := "some"
		if length := e.Loss.End - e.Loss.Start; length > 0 {
			amount = length.Duration().Round(time.Millisecond).String() + " of"
		}
		say(true, "lost %s audio at %v: %s", amount, e.Loss.Start.Duration().Round(100*time.Millisecond), e.Loss.Cause)
	}
	return news
}

func sameAs(o ledger.Outage) func(ledger.Outage) bool {
	return func(other ledger.Outage) bool {
		return other.Input == o.Input && other.Part == o.Part && other.Start == o.Start
	}
}

// end is negative while the part is away.
func end(o ledger.Outage) ledger.Millis {
	if o.End == nil {
		return -1
	}
	return *o.End
}

// cause prefers the event's own: an outage keeps its first cause when it resumes.
func cause(o ledger.Outage, e *ledger.Event) string {
	if e.Type == ledger.TypeDisconnect {
		return e.Note.Text
	}
	return o.Cause
}
