package ledger

import (
	"maps"
	"slices"
	"strings"
)

// pongPatience is how long a final waits for the pings around its audio.
const pongPatience = 300_000

// A Run is everything that a ledger says.
type Run struct {
	Header     Header      `json:"header"`
	Summary    Summary     `json:"summary"`
	Utterances []Utterance `json:"utterances"`
	// Names holds the names that speakers were given, by label.
	Names map[string]string `json:"names,omitempty"`
	// Others are the further inputs of a Talk. Only its first has them.
	Others []*Run `json:"other_inputs,omitempty"`
	// Translations are those of every track, as edits have left them: one that was removed is blank.
	Translations []TimedTranslation `json:"translations,omitempty"`
	// Turns are those of a spoken conversation.
	Turns []Turn `json:"-"`
}

// Analysis folds a run's events, in order, into its figures. It keeps the
// utterances and two minutes of stamps. The zero value is ready to use.
type Analysis struct {
	// Brief keeps only the latest utterances, which is enough for the summary
	// and the alarms, so that memory stays flat through a long talk.
	Brief bool

	header     Header
	timeline   timeline
	matcher    speechMatcher
	screen     screen
	reference  referenceMatcher
	coverage   coverage
	stalls     stallMeter
	totals     totals
	vitals     vitals
	outages    outages
	decoding   decoding
	edits      edits
	translated translations
	connection *Connection
	now        Micros
	// partials means that the server has sent one.
	partials bool

	// open holds utterances with text but no final, by number.
	open map[int]*turn
	// waiting holds finals until the detector has decided about their audio.
	waiting    []*turn
	utterances []Utterance
	turns      []Turn
	// table has every utterance but the last, which may yet be replaced.
	table table
	// alarms hold now; diagnoses have held at some time.
	alarms, diagnoses []Diagnosis
	// last is kept in case the server reopens it.
	last struct {
		turn   *turn
		before speechMatcher
	}
}

// Add takes the next event, and returns the utterances that can now be timed.
// One with the number of its predecessor replaces it. An event that lacks what
// its type calls for is ignored.
func (a *Analysis) Add(e Event) []Utterance {
	if !e.complete() {
		return nil
	}
	a.now = max(a.now, e.T)
	a.totals.add(e)
	a.edits.add(e)
	if a.outages.find(PartProcess) == nil { // a decode in this process would count the pause
		a.decoding.add(&a.header, e)
	}
	var timed []Utterance
	switch e.Type {
	case TypeHeader:
		a.header = *e.Header
		a.screen.stabilizer.Stability = stabilityOf(e.Header)
	case TypeReference:
		a.reference.said.add(e.Reference.Words)
	case TypeConnect:
		a.connection = e.Connection
	case TypeSpeechStart, TypeSpeechEnd:
		a.timeline.spans.addEdge(*e.Pos, e.Type == TypeSpeechStart)
		a.coverage.speech.addEdge(*e.Pos, e.Type == TypeSpeechStart)
	case TypeTurn:
		a.turns = append(a.turns, *e.Turn)
	case TypeLost:
		a.timeline.losses = append(a.timeline.losses, *e.Loss)
	case TypePartial, TypeFinal:
		a.addText(arrival{e.Text, e.T}, e.Type == TypeFinal)
	case TypeStamps:
		a.timeline.addStamps(e.Stamps)
		timed = a.settle(false)
		awaited := a.timeline.heard()
		if !a.header.RealTime {
			awaited = a.matcher.claimed - history // a file is read minutes ahead of its text
		}
		a.timeline.forget(a.now, awaited)
	case TypeEnd:
		timed = a.settle(true)
		a.coverage.miss(a.timeline.heard())
	}
	a.translated.add(a, e, timed)
	a.vitals.add(a, e)
	a.outages.add(a, e)
	if e.Type == TypeStamps || e.Type == TypeEnd {
		a.diagnose()
	}
	return timed
}

// Finish returns the run. Text that a cut-short ledger leaves without a final
// is kept as an invalid utterance.
func (a *Analysis) Finish() *Run {
	for _, number := range slices.Sorted(maps.Keys(a.open)) {
		partial := *a.open[number].final.Text
		partial.Error = "cut short before its final"
		a.addText(arrival{&partial, a.now}, true)
	}
	a.translated.add(a, Event{}, a.settle(true))
	if a.totals.end == nil {
		a.coverage.miss(a.timeline.heard() - window) // text for the last of it may have been on its way
	}
	for i := range a.utterances {
		a.edits.apply(&a.utterances[i])
	}
	return &Run{
		Header: a.header, Summary: a.Summary(), Utterances: append([]Utterance{}, a.utterances...),
		Names: a.edits.names, Translations: a.translated.all(), Turns: a.turns,
	}
}

func (a *Analysis) addText(text arrival, final bool) {
	if a.connection == nil {
		a.connection = &Connection{Basis: BasisReply}
	}
	blank := strings.TrimSpace(text.Text.Text) == ""
	u := a.open[text.Utterance]
	if u == nil {
		u = &turn{first: text, firstConnection: a.connection}
	}
	if final || !blank {
		u.final, u.connection = text, a.connection
	}
	a.timeline.addPasses(text.Passes)
	switch {
	case final:
		delete(a.open, text.Utterance)
		a.waiting = append(a.waiting, u)
		a.screen.add(text, a.connection, u)
	case !blank:
		a.partials = true
		a.screen.add(text, a.connection, nil)
		if a.open == nil {
			a.open = map[int]*turn{}
		}
		a.open[text.Utterance] = u
	}
}

// settle times the waiting finals whose stamps are all in, or all of them.
func (a *Analysis) settle(all bool) []Utterance {
	a.screen.pass(a.now)
	if all || !a.header.RealTime {
		a.screen.draw()
	}
	if a.header.RealTime {
		a.stalls.advance(a, all)
	} else {
		a.screen.news = nil
	}
	var timed []Utterance
	for len(a.waiting) > 0 && (all || a.decided(a.waiting[0])) {
		u := a.waiting[0]
		a.waiting = a.waiting[1:]
		if strings.TrimSpace(u.final.Text.Text) == "" {
			a.matcher.skip(u.final.Text)
			if u.final.End != nil && u.final.Reason != EndedByLength {
				a.coverage.miss(min(*u.final.End, a.timeline.heard()))
			}
			continue
		}
		timed = append(timed, a.keep(u))
	}
	return timed
}

func (a *Analysis) decided(u *turn) bool {
	if u.drawn == nil {
		return false
	}
	if a.now > u.final.at+history/2 {
		return true // a position that the audio never reaches must not hold up the rest
	}
	if u.connection.Basis == BasisProbe && a.now < u.final.at+pongPatience {
		return false
	}
	return a.timeline.heard() >= u.final.audioLimit(&a.timeline)+a.header.Input.DetectorDelay
}

// keep times u and adds it to the utterances.
func (a *Analysis) keep(u *turn) Utterance {
	earlier := a.last.turn
	reopened := earlier != nil && earlier.final.Utterance == u.final.Utterance
	if reopened {
		u.first, u.firstConnection = earlier.first, earlier.firstConnection
		u.erased += earlier.erased
		a.matcher = a.last.before
		a.utterances = a.utterances[:len(a.utterances)-1]
	} else if len(a.utterances) > 0 {
		a.table.add(&a.utterances[len(a.utterances)-1])
	}
	if a.Brief {
		a.utterances = a.latest(judgedUtterances)
	}
	a.last.turn, a.last.before = u, a.matcher

	speech := a.matcher.match(&a.timeline, u)
	timed := a.timeline.measure(u, speech)
	timed.Input = a.header.InputName()
	a.placeWords(&timed, u, speech, reopened)
	if reopened {
		timed.mark(MarkReopened)
	}
	if a.header.RealTime && a.outages.delays(u.final.at, speech.from) {
		timed.mark(MarkOutage)
	}
	if len(a.utterances) == 0 && !a.header.Warm {
		timed.mark(MarkCold)
	}
	if !a.header.RealTime {
		timed.dropWaits()
	}
	a.edits.apply(&timed)
	a.utterances = append(a.utterances, timed)
	return timed
}
