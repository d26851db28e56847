package transport

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func quietPair(t *testing.T) (near, far quietConn) {
	listener := must(Listen("127.0.0.1:0"))
	defer listener.Close()
	near = quiet(must(net.Dial("tcp", listener.Addr().String()))).(quietConn)
	far = must(listener.Accept()).(quietConn)
	t.Cleanup(func() {
		near.Close()
		far.Close()
	})
	return near, far
}

func TestQuietConnCarriesMoreThanItsBuffersHold(t *testing.T) {
	near, far := quietPair(t)
	sent := make([]byte, 16<<20)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	written := make(chan error, 1)
	go func() {
		_, err := near.Write(sent)
		written <- errors.Join(err, near.CloseWrite())
	}()
	got, err := io.ReadAll(far)
	if err := errors.Join(err, <-written); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes, %v", len(got), len(sent), err)
	}
}

func TestQuietConnFailsAsPackageNetDoes(t *testing.T) {
	near, far := quietPair(t)
	expectRead := func(want error) {
		t.Helper()
		if n, err := near.Read(make([]byte, 1)); n != 0 || !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "read tcp 127.0.0.1:") {
			t.Errorf("read %d, %v; want %v", n, err, want)
		}
	}
	must(0, near.SetDeadline(time.Now().Add(20*time.Millisecond)))
	expectRead(os.ErrDeadlineExceeded)
	if _, err := near.Write(make([]byte, 1)); !os.IsTimeout(err) {
		t.Errorf("write after the deadline: %v", err)
	}

	must(0, errors.Join(near.SetDeadline(time.Time{}), far.Conn.(*net.TCPConn).SetLinger(0), far.Close()))
	expectRead(syscall.ECONNRESET)
	if n, err := near.Write(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.EPIPE) {
		t.Errorf("wrote %d after a reset, %v", n, err)
	}
	near.Close()
	expectRead(net.ErrClosed)
}
