//go:build unix

package keys

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// backgroundPoll is how often a job in the background looks whether it has the terminal back.
const backgroundPoll = 250 * time.Millisecond

// Listen copies each key from a terminal as it is pressed, unechoed, until restore is called. Output and the
// keys that send signals work as before. The terminal is also restored when such a signal stops or ends the process.
func Listen(in *os.File, to io.Writer) (restore func()) {
	t := &terminal{fd: int(in.Fd())}
	signal.Ignore(syscall.SIGTTIN) // reading in the background then fails, and does not stop the captions
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGQUIT, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	t.take()
	go t.obey(signals)
	go func() {
		for ; !t.isDone(); time.Sleep(backgroundPoll) {
			if t.take() {
				if _, err := io.Copy(to, in); !errors.Is(err, syscall.EIO) {
					return
				}
			}
		}
	}()
	return func() { t.giveBack(true) }
}

type terminal struct {
	fd int

	mu sync.Mutex
	// saved is set while the mode is ours.
	saved *unix.Termios
	done  bool
}

func (t *terminal) isDone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.done
}

func (t *terminal) inBackground() bool {
	group, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// take sets our mode, unless the terminal belongs to another job.
func (t *terminal) take() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	mode, err := unix.IoctlGetTermios(t.fd, getMode)
	if err != nil || t.done || t.inBackground() {
		return false
	}
	if t.saved == nil {
		t.saved = new(*mode)
	}
	mode.Lflag &^= unix.ICANON | unix.ECHO
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 1, 0
	return unix.IoctlSetTermios(t.fd, setMode, mode) == nil
}

func (t *terminal) giveBack(forGood bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.saved != nil && !t.inBackground() {
		_ = unix.IoctlSetTermios(t.fd, setMode, t.saved) // it fails only if the terminal is gone
	}
	t.saved, t.done = nil, t.done || forGood
}

// obey does what each signal would have done, with the terminal as the shell expects it.
func (t *terminal) obey(signals <-chan os.Signal) {
	for s := range signals {
		switch s {
		case syscall.SIGCONT:
			t.take()
		case syscall.SIGTSTP:
			t.giveBack(false)
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		default:
			t.giveBack(true)
			signal.Reset(s)
			_ = syscall.Kill(os.Getpid(), s.(syscall.Signal))
		}
	}
}
