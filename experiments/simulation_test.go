package experiments

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/ledger"
)

const ms = ledger.Micros(1000)

var said = []string{"the train was late", "open the window", "we meet after lunch"}

// A scene is a simulated run of three utterances, three seconds apart.
type scene struct {
	block, roundTrip, silence, slip, cpu ledger.Micros
	converge                             [3]ledger.Micros
	finals                               []string
	// guess is shown before each utterance's right first word.
	guess string
	lost  bool
	// outage takes the server away for that long, which the link's round trips then include.
	outage   ledger.Micros
	failure  string
	settings map[string]ledger.Setting
}

// A lab makes simulated runs that leave real ledgers.
type lab struct {
	*Runner
	// adjust changes the scene of the nth run under the job's settings.
	adjust func(s *scene, settings map[string]string, n int)

	mu     sync.Mutex
	jobs   []Job
	counts map[string]int
}

// newLab plans a sweep of the values, or with none, nothing.
func newLab(t *testing.T, setting string, values ...string) *lab {
	r := &Record{
		Version: Version, ID: "test", Seed: 7, Rounds: DefaultRuns, LeadInSpan: 100 * time.Millisecond,
		Fixtures: []Fixture{{Path: "a.wav", Length: 10 * time.Second, Transcript: said}},
	}
	for i, value := range values {
		if i == 0 {
			r.Sweeps = []Sweep{{Setting: setting}}
		}
		r.Conditions = append(r.Conditions, Condition{Changes: []Assignment{{Name: setting, Value: value}}, Streams: 1})
		r.Sweeps[0].Values = append(r.Sweeps[0].Values, Value{value, i})
	}
	l := &lab{adjust: func(*scene, map[string]string, int) {}, counts: map[string]int{}}
	l.Runner = &Runner{Store: Store{ledger.Archive{Dir: t.TempDir()}}, Record: r, Run: l.run}
	return l
}

func (l *lab) analyse() *Result { return Analyse(l.Store.Archive, l.Record) }

func (l *lab) replay(t *testing.T) Experiment {
	t.Helper()
	if err := l.Replay(t.Context()); err != nil {
		t.Fatal(err)
	}
	return l.analyse().Experiments[0]
}

func (l *lab) run(_ context.Context, job Job) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.jobs = append(l.jobs, job); job.WarmUp {
		return "", nil
	}
	given := map[string]string{"blocksize": "20ms", "net-delay": "0s", "endpoint-silence": "500ms"}
	for _, a := range append(append([]Assignment{}, l.Record.Settings...), job.Changes...) {
		given[a.Name] = a.Value
	}
	length := func(name string) ledger.Micros {
		d, _ := time.ParseDuration(given[name])
		return ledger.ToMicros(d)
	}
	s := scene{
		block: length("blocksize"), roundTrip: ms + length("net-delay"), silence: length("endpoint-silence"), cpu: 2000 * ms,
		converge: [3]ledger.Micros{50 * ms, 50 * ms, 50 * ms}, finals: said, settings: map[string]ledger.Setting{},
	}
	for name, value := range given {
		s.settings[name] = ledger.Setting{Requested: value, Effective: &value}
	}
	key := Condition{Changes: job.Changes}.String()
	l.adjust(&s, given, l.counts[key])
	l.counts[key]++

	id := ledger.NewID(time.Now())
	f, err := l.Store.Archive.Create(id)
	if err != nil {
		return "", err
	}
	for _, e := range s.events(id, ledger.ToMicros(job.LeadIn)) {
		err = cmp.Or(err, ledger.Write(f, e))
	}
	if s.failure != "" {
		err = errors.New(s.failure)
	}
	return id, errors.Join(err, f.Close())
}

func (s *scene) events(id string, leadIn ledger.Micros) []ledger.Event {
	const length = 10000 * ms
	events := []ledger.Event{
		{Type: ledger.TypeHeader, Header: &ledger.Header{
			Version: ledger.Version, ID: id, RealTime: true, Warm: true, Streams: 1, Settings: s.settings, Host: ledger.Host{CPUs: 2},
			Input: ledger.Input{Kind: "file", Clock: "simulated", Rate: 16000, Blocksize: int(s.block * 16 / ms), LeadIn: leadIn},
		}},
		{Type: ledger.TypeConnect, Connection: &ledger.Connection{Basis: ledger.BasisAck}},
	}
	if s.outage > 0 {
		s.roundTrip += s.outage
		events = append(events, ledger.Event{Type: ledger.TypeDisconnect, Note: &ledger.Note{Text: "refused"}})
	}
	// stamp sends the chunks up to pos, and returns when the last was acknowledged.
	next := 0
	stamp := func(pos ledger.Micros) ledger.Micros {
		chunk := int((pos - 1) / s.block)
		end := ledger.Micros(chunk+1) * s.block
		stamps := &ledger.Stamps{Chunks: ledger.ChunkStamps{First: next}}
		stamps.Blocks = ledger.BlockStamps{At: []ledger.Micros{end}, Frames: []int{320}, Slip: []ledger.Micros{s.slip}}
		for c := &stamps.Chunks; next <= chunk; next++ {
			start := ledger.Micros(next) * s.block
			c.Pos, c.Start = append(c.Pos, start), append(c.Start, start)
			c.Length, c.Took, c.Block, c.Resample = append(c.Length, s.block), append(c.Took, s.block), append(c.Block, s.block), append(c.Resample, 0)
		}
		stamps.Sends = ledger.SendStamps{Chunk: []int{chunk}, Start: []ledger.Micros{end}, Took: []ledger.Micros{0}}
		stamps.Acks = ledger.AckStamps{Chunk: []int{chunk}, At: []ledger.Micros{end + s.roundTrip}}
		events = append(events, ledger.Event{Type: ledger.TypeStamps, T: end, Stamps: stamps})
		return end + s.roundTrip
	}
	for i, text := range s.finals {
		start := leadIn + ledger.Micros(i)*3000*ms + 100*ms
		end, heard := start+1000*ms, start+300*ms
		events = append(events, ledger.Event{Type: ledger.TypeSpeechStart, T: start, Pos: &start})
		at := stamp(heard) + 30*ms
		for _, partial := range strings.Fields(s.guess + " " + strings.Fields(text)[0]) {
			events = append(events, ledger.Event{Type: ledger.TypePartial, T: at, Text: &ledger.Text{Utterance: i + 1, Text: partial, Consumed: &heard}})
		}
		events = append(events, ledger.Event{Type: ledger.TypeSpeechEnd, T: end, Pos: &end})
		if s.lost && i == 0 {
			events = append(events, ledger.Event{Type: ledger.TypeLost, T: end, Loss: &ledger.Loss{Start: heard, End: heard + 100*ms, Cause: "lag"}})
		}
		at = stamp(end+s.silence) + s.converge[i]
		events = append(events, ledger.Event{Type: ledger.TypeFinal, T: at, Text: &ledger.Text{Utterance: i + 1, Text: text, Start: &start, End: &end, Endpoint: new(end + s.silence)}})
	}
	stamp(length)
	return append(events, ledger.Event{Type: ledger.TypeEnd, T: length, End: &ledger.End{Finals: len(s.finals), CPU: &s.cpu, Error: s.failure}})
}
