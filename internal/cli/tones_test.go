package cli_test

import (
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"captions/asr/asrtest"
	"captions/asr/wire"
)

// tones gives a script raw audio of the word "w1" and a stand-in server, whose answers need no decoding and so do not
// depend on the machine's load.
func tones(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		const ms = time.Millisecond
		pcm := slices.Concat(
			asrtest.Silence(wire.Rate, 200*ms), asrtest.Speak(wire.Rate, 1), asrtest.Silence(wire.Rate, 700*ms))
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), wire.AppendS16(nil, pcm), 0o600))

		listener, err := net.Listen("tcp", "127.0.0.1:0")
		ts.Check(err)
		ts.Defer(func() { listener.Close() })
		ts.Setenv(args[0], "ws://"+listener.Addr().String())
		go relay(t, listener, asrtest.Builtin.Start(t, asrtest.Options{}))
	}
}

// relay lets other processes reach a stand-in, which lives in memory.
func relay(t *testing.T, listener net.Listener, server *asrtest.Server) {
	forward := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either side may hang up
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		standIn, err := server.Target().DialContext(t.Context(), "", "")
		if err != nil {
			client.Close()
			return
		}
		go forward(client, standIn)
		go forward(standIn, client)
	}
}
