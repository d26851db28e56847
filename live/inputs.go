package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/input"
	"captions/internal/pipeline"
	"captions/internal/until"
	"captions/ledger"
	"captions/settings"
)

// A NamedSource is one of several inputs.
type NamedSource struct {
	// Name is what the input and its speaker are called. It is "Input 1", and so on, if empty.
	Name   string
	Source capture.Source
}

// severalInputs reports whether the options call for a run of each input.
func (o *Options) severalInputs(set settings.Set) bool {
	return o.member == nil && (len(o.Sources) > 0 || o.Source == nil && o.Input == "" && len(set.Devices()) > 1)
}

// checkSources is Options.settings for each of Sources.
func (o *Options) checkSources() error {
	if len(o.Sources) > 0 && (o.Source != nil || o.Input != "") {
		return errors.New("both Options.Sources and Source or Input are set; give one of them")
	}
	names := make([]string, len(o.Sources))
	for i, s := range o.Sources {
		if s.Source == nil {
			return fmt.Errorf("there is no Source in Options.Sources[%d]; give one", i)
		}
		if format := s.Source.Info().Format; format.Rate <= 0 || format.Channels <= 0 {
			return fmt.Errorf("the Info of Options.Sources[%d] has no rate or no channels; give its Format", i)
		}
		for j, other := range o.Sources[:i] {
			if same(s.Source, other.Source) {
				return fmt.Errorf("the Source of Options.Sources[%d] is that of [%d]; give each once", i, j)
			}
		}
		names[i] = s.Name
	}
	_, err := settings.NameInputs(names)
	return err
}

func same(a, b capture.Source) bool {
	return reflect.ValueOf(a).Kind() == reflect.Pointer && a == b
}

// runInputs runs each input as if it were alone, and merges what they give.
func (c *Client) runInputs(ctx context.Context, o *Options, set settings.Set) (*ledger.Run, error) {
	t, err := o.openTalk(set)
	if err != nil {
		return nil, err
	}
	defer t.close()

	if o.Dump != nil {
		o.Dump = zerolog.SyncWriter(o.Dump)
	}
	updates, finishStages := o.startStages()
	merged := newMerger(t.Names(), func(u Update) { updates <- u })
	runs, failures := make([]*ledger.Run, len(t.members)), make([]error, len(t.members))
	control := newTalkControl(o.Control, t.members)
	defer control.control.steer(nil)
	var running sync.WaitGroup
	for i, m := range t.members {
		running.Go(func() {
			started := sync.OnceFunc(control.started)
			runs[i], failures[i] = c.runMember(ctx, *o, m, func(u Update) { started(); merged.add(i, u) })
			started()
			if runs[i] == nil {
				merged.lose(i, failures[i])
			}
		})
	}
	running.Wait()
	failure := finishStages()

	var run *ledger.Run
	for i, r := range runs {
		if run == nil {
			run = r
		} else if r != nil {
			run.Others = append(run.Others, r)
		}
		if failures[i] != nil {
			failures[i] = fmt.Errorf("%s: %w", t.members[i].Name, failures[i])
		}
	}
	if err := cmp.Or(ctx.Err(), context.Cause(t.abandoned)); run == nil && err != nil {
		return nil, err
	}
	return run, errors.Join(append(failures, failure)...)
}

// runMember takes a copy of the talk's options, and makes them those of one input.
func (c *Client) runMember(ctx context.Context, o Options, m *member, add func(Update)) (*ledger.Run, error) {
	ctx, release := until.Closed(ctx, m.talk.abandoned.Done())
	defer release()
	defer m.arrive()
	o.member, o.Control = m, m.control
	o.Stages, o.OnUpdate, o.OnCaption, o.OnUtterance = nil, add, nil, nil
	run, err := c.Run(ctx, o)
	if !m.connected {
		m.talk.abandon(err)
		m.connect()
	}
	if run != nil && err != nil && ctx.Err() == nil {
		o.Log.Error().Msgf("%s is no longer captioned: %v", m.Name, err)
	}
	return run, err
}

// A talk is what the runs of several inputs share.
type talk struct {
	ledger.Talk
	members []*member
	close   func()
	// connecting and preparing count those that have yet to reach their server, and to be ready to listen.
	connecting, preparing sync.WaitGroup
	began                 func() time.Time
	// abandoned ends, with the cause, if an input cannot reach its server at the start.
	abandoned context.Context
	abandon   context.CancelCauseFunc
	// utterances counts the numbers given out.
	utterances atomic.Int64
}

// A member is one input of a talk. The methods that Run calls do nothing on nil, which is an input alone.
type member struct {
	talk *talk
	ledger.TalkInput
	input   *input.Input
	control *Control
	// connect and arrive count it out of the talk's connecting and preparing.
	connect, arrive func()
	connected       bool
	// numbers has the talk's number for each of its own utterances, and voice its last speaker's label.
	numbers map[int]int
	voice   string
}

func (o *Options) openTalk(set settings.Set) (*talk, error) {
	t := &talk{began: sync.OnceValue(finetime.Now), close: func() {}}
	t.abandoned, t.abandon = context.WithCancelCause(context.Background())
	var names []string
	var inputs []*input.Input
	for _, s := range o.Sources {
		names = append(names, s.Name)
		inputs = append(inputs, &input.Input{Source: callersSource{s.Source}, CanWait: o.Unpaced})
	}
	if len(o.Sources) == 0 {
		microphones, err := input.OpenMicrophones(set, o.Log)
		if err != nil {
			return nil, err
		}
		for i, device := range set.Devices() {
			names, inputs = append(names, device.Name), append(inputs, &input.Input{Source: microphones[i]})
		}
		t.close = func() {
			for _, microphone := range microphones {
				microphone.Close()
			}
		}
	}
	names, _ = settings.NameInputs(names) // checked with the settings
	t.connecting.Add(len(inputs))
	t.preparing.Add(len(inputs))
	id := ledger.NewID(finetime.Now())
	for i, in := range inputs {
		m := &member{
			talk: t, TalkInput: ledger.TalkInput{ID: id, Name: names[i]}, input: in, numbers: map[int]int{},
			connect: sync.OnceFunc(t.connecting.Done), arrive: sync.OnceFunc(t.preparing.Done),
		}
		if i > 0 {
			m.ID = fmt.Sprintf("%s-%d", id, i+1)
		}
		t.members, t.Inputs = append(t.members, m), append(t.Inputs, m.TalkInput)
	}
	return t, nil
}

// join waits until every input has reached its server, and puts the talk into the header.
func (m *member) join(h *ledger.Header) error {
	if m == nil {
		return nil
	}
	m.connected = true
	m.connect()
	m.talk.connecting.Wait()
	h.ID, h.Streams, h.Talk = m.ID, len(m.talk.members), &ledger.Talk{Inputs: m.talk.Inputs, Own: m.ID}
	return context.Cause(m.talk.abandoned)
}

// share makes a pipeline keep to the talk's clock and numbers.
func (m *member) share(cfg *pipeline.Config) {
	if m == nil {
		return
	}
	cfg.Begin = func() time.Time {
		m.arrive()
		m.talk.preparing.Wait()
		return m.talk.began()
	}
	cfg.Label = func(text *ledger.Text) {
		number, known := m.numbers[text.Utterance]
		if !known {
			number = int(m.talk.utterances.Add(1)) - 1
			m.numbers[text.Utterance] = number
		}
		m.voice = cmp.Or(text.Speaker, m.voice)
		text.Utterance, text.Speaker = number, strings.TrimSpace(m.Name+" "+m.voice)
	}
}
