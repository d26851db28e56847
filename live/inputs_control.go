package live

import (
	"cmp"
	"errors"
	"sync"

	"captions/ledger"
)

// A talkControl passes the caller's edits on to the inputs of a talk.
type talkControl struct {
	control *Control
	members []*member
	// starting counts the inputs that cannot take an edit yet, and soon will.
	starting sync.WaitGroup
	open     sync.Once
}

// newTalkControl gives each member a Control, if the caller has one.
func newTalkControl(control *Control, members []*member) *talkControl {
	c := &talkControl{control: cmp.Or(control, &Control{}), members: members}
	c.starting.Add(len(members))
	for _, m := range members {
		if control != nil {
			m.control = &Control{}
		}
	}
	return c
}

// started is called once for each input, at its first update or when it has failed.
func (c *talkControl) started() {
	c.starting.Done()
	c.open.Do(func() { c.control.steer(c.apply) })
}

// apply succeeds if any input takes the edit. Only one has a given line, and one that has ended takes none.
func (c *talkControl) apply(edit ledger.Edit) error {
	c.starting.Wait() // a pause must not miss an input
	refusal := ErrNotRunning
	for _, m := range c.members {
		if err := m.control.Apply(edit); refusal != nil && !errors.Is(err, ErrNotRunning) {
			refusal = err
		}
	}
	return refusal
}
