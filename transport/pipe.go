package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

// dialPipe starts a child process and talks to it over its stdin and stdout.
func dialPipe(ctx context.Context, t Target) (Conn, error) {
	child, err := startChild(t.Command)
	if err != nil {
		return nil, err
	}
	conn := t.Link.Wrap(child)
	closeAll := func() error { return errors.Join(conn.Close(), child.Close()) }
	stream := conn
	if t.TLS != nil {
		config := t.TLS.Clone()
		config.ServerName = "localhost"
		secure := tls.Client(conn, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			_ = closeAll()
			return nil, child.explain(err)
		}
		stream = secure
		watch := ctx.Value(stopwatchKey{}).(*Stopwatch)
		watch.lap(&watch.timing.TLS)
	}
	return childConn{newFrames(stream, stream, closeAll, MaxMessage, t.OnPong), child}, nil
}

// AcceptPipe serves the parent process, with TLS if config is set.
func AcceptPipe(in io.Reader, out io.WriteCloser, config *tls.Config, messageLimit int) Conn {
	conn := bridge(in, out)
	stream := conn
	if config != nil {
		stream = tls.Server(conn, config)
	}
	return newFrames(stream, stream, conn.Close, messageLimit, nil)
}

// bridged is a pair of pipes as a net.Conn. Closing it waits for what was written.
type bridged struct {
	net.Conn
	written chan struct{}
}

func bridge(in io.Reader, out io.WriteCloser) net.Conn {
	near, far := net.Pipe()
	b := bridged{near, make(chan struct{})}
	go func() {
		_, _ = io.Copy(far, in) // however it ends, the reader sees the stream stop
		far.Close()
	}()
	go func() {
		defer close(b.written)
		_, _ = io.Copy(out, far)
		out.Close()
	}()
	return b
}

func (b bridged) Close() error {
	err := b.Conn.Close()
	select {
	case <-b.written:
	case <-time.After(goodbyeTimeout):
	}
	return err
}

type child struct {
	net.Conn
	name   string
	stderr lastWords
	stop   func()
}

func startChild(command []string) (*child, error) {
	c := &child{name: command[0]}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr, cmd.WaitDelay = &c.stderr, goodbyeTimeout
	detach(cmd)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.Conn = bridge(stdout, stdin)
	c.stop = sync.OnceFunc(func() {
		c.Conn.Close() // the end of its stdin asks it to leave
		kill := time.AfterFunc(goodbyeTimeout, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		_ = cmd.Wait() // what it said matters more than its status
	})
	return c, nil
}

func (c *child) Close() error {
	c.stop()
	return nil
}

// explain adds what the child said as it stopped.
func (c *child) explain(err error) error {
	c.stop()
	if said := strings.TrimSpace(string(c.stderr)); said != "" {
		err = fmt.Errorf("%w; %s said: %s", err, c.name, said)
	}
	if wantedToAsk.Match(c.stderr) {
		err = fmt.Errorf("%w; it cannot ask on the terminal, so log in once by hand, and then use a key or an agent", err)
	}
	return err
}

// wantedToAsk matches what ssh and sudo say when they find no terminal.
var wantedToAsk = regexp.MustCompile(`Host key verification failed|Permission denied \(|/dev/tty|terminal is required`)

type childConn struct {
	*frames
	child *child
}

func (c childConn) Receive() (Message, error) {
	m, err := c.frames.Receive()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = c.child.explain(err)
	}
	return m, err
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	const keep = 400
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-keep):]
	return len(p), nil
}
