package cli

import (
	"cmp"
	"os"
	"sync"

	"golang.org/x/term"

	"captions/internal/keys"
	"captions/internal/subtitle"
	"captions/ledger"
	"captions/live"
)

// A keyboard is an output that listens for keys from the run's start to its end.
type keyboard struct {
	keys.Keys
	in *os.File

	mu      sync.Mutex
	restore func()
}

// attachKeys lets the terminal of view control the run, if stdin is that terminal's and not the audio.
func (s *show) attachKeys(view *subtitle.Terminal) {
	in, ok := s.stdin.(*os.File)
	if !ok || !term.IsTerminal(int(in.Fd())) || s.options.Input == "-" {
		return
	}
	s.options.Control = cmp.Or(s.options.Control, new(live.Control))
	k := &keyboard{in: in, Keys: keys.Keys{
		Apply: s.options.Control.Apply, Prompt: view.SetPrompt, Columns: func() int { return columns(s.stdout) },
		Refused: func(err error) { s.log.Warn().Msg(err.Error()) },
	}}
	s.keyboard = k
	s.feed.Attach(k, func(error) {})
}

// Show implements subtitle.Output.
func (k *keyboard) Show(u *subtitle.Update) error {
	switch u.Event.Type {
	case ledger.TypeHeader:
		k.mu.Lock()
		k.restore = keys.Listen(k.in, &k.Keys)
		k.mu.Unlock()
	case ledger.TypeEnd:
		k.release()
	}
	k.Follow(&u.Update)
	return nil
}

// release gives the terminal back as it was. A nil keyboard has nothing to give.
func (k *keyboard) release() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.restore != nil {
		k.restore()
	}
}
