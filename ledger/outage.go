package ledger

import (
	"fmt"
	"strings"
)

// A Part is something that a run cannot do without.
type Part string

// The parts.
const (
	PartInput   Part = "input"   // the microphone or the pipe gave no audio
	PartServer  Part = "server"  // no server could be reached, or it said nothing
	PartProcess Part = "process" // this program did not run
)

// Process is the Segment of an outage of this program, which is none of the three parts of a wait.
const Process Segment = "process"

// An Absence is the event of a part going away or coming back. A connection
// that breaks or is made has events of its own, and needs none.
type Absence struct {
	Part Part `json:"part"`
	// Since is when the part was last known to be there.
	Since Micros `json:"since"`
	Cause string `json:"cause,omitempty"`
	// Over means that the part is back. A pause of the process is only ever told once it is over.
	Over bool `json:"over,omitempty"`
}

// An Outage is a time in which a part was away. One that goes away again before
// the captions have caught up is still in the same outage. Times count from the
// start of the run, on a clock that does not stop with the input.
type Outage struct {
	// Input names the input that it befell, among several.
	Input string `json:"input,omitempty"`
	Part  Part   `json:"part"`
	Cause string `json:"cause"`
	Start Millis `json:"start_ms"`
	// End is nil while the part is away, and if it never came back.
	End *Millis `json:"end_ms"`
	// Length runs to End, or else to the latest event.
	Length Millis `json:"length_ms"`
	// CaughtUp is when the captions were on time again, or nil.
	CaughtUp *Millis `json:"caught_up_ms"`
	// Failures counts the connections that broke and the attempts that failed.
	Failures int `json:"failures"`
	// Delayed is the speech that came during the outage and was recognized, or
	// still may be, afterwards. It is 0 for a run that was not in real time.
	Delayed Millis `json:"delayed_speech_ms"`
	// Lost is the outage's share of Summary.Lost.
	Lost Millis `json:"lost_audio_ms"`
}

// String tells the outage in one sentence, without its full stop.
func (o Outage) String() string { return OfInput(o.Input, o.what()+" ("+o.Cause+")"+o.cost()) }

func (o Outage) what() string {
	subject, state := "The "+string(o.Part), "away"
	if o.Part == PartProcess {
		subject, state = "This program", "paused"
	}
	if o.End == nil {
		return fmt.Sprintf("%s has been %s since %s, for %.1f s", subject, state, clock(o.Start), o.Length/1000)
	}
	return fmt.Sprintf("%s was %s for %.1f s, from %s to %s",
		subject, state, o.Length/1000, clock(o.Start), clock(*o.End))
}

func (o Outage) cost() string {
	var costs []string
	if o.Delayed >= 50 {
		costs = append(costs, fmt.Sprintf("delayed %.1f s of speech", o.Delayed/1000))
	}
	if o.Lost > 0 {
		costs = append(costs, fmt.Sprintf("lost %.1f s of audio", max(o.Lost/1000, 0.1)))
	}
	if len(costs) == 0 {
		return ""
	}
	return ", which " + strings.Join(costs, " and ")
}

func (p Part) segment() Segment {
	switch p {
	case PartInput:
		return Capture
	case PartServer:
		return Transport
	}
	return Process
}

func (p Part) remedy() string {
	switch p {
	case PartInput:
		return "checking the device and its cable, or the program that feeds --input"
	case PartServer:
		return "checking the server and the link to it; a --fallback keeps captions going"
	}
	return "keeping the machine awake, and this program running"
}

// Diagnosis returns the outage as an alarm.
func (o Outage) Diagnosis() Diagnosis {
	return Diagnosis{
		Name: "outage", Segment: o.Part.segment(), At: o.Start, Input: o.Input,
		Evidence: o.what() + o.cost(), Cause: o.Cause, Try: o.Part.remedy(),
	}
}

// outageAlarms returns a diagnosis for each part that is away now.
func outageAlarms(current []Outage) []Diagnosis {
	var alarms []Diagnosis
	for _, o := range current {
		if o.End == nil {
			alarms = append(alarms, o.Diagnosis())
		}
	}
	return alarms
}

// outageDiagnoses returns one for each part that was ever away, which tells of its worst outage.
func outageDiagnoses(all []Outage) []Diagnosis {
	diagnoses := []Diagnosis{}
	for _, part := range []Part{PartInput, PartServer, PartProcess} {
		var first, worst Outage
		count := 0
		for _, o := range all {
			if o.Part != part {
				continue
			}
			if count == 0 {
				first, worst = o, o
			}
			if o.Lost > worst.Lost || o.Lost == worst.Lost && o.Length > worst.Length {
				worst = o
			}
			count++
		}
		if count == 0 {
			continue
		}
		d := worst.Diagnosis()
		d.At = first.Start
		if count > 1 {
			d.Evidence += fmt.Sprintf(", the worst of %d outages", count)
		}
		diagnoses = append(diagnoses, d)
	}
	return diagnoses
}
