package cli_test

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/asr/asrtest"
	"captions/asr/wire"
	"captions/internal/cli"
	"captions/transport"
)

func TestATranscriptionThatLeftSpeechOutFails(t *testing.T) {
	const final = `{"type":"final","seq":1,"utterance":0,"text":"all of it","start":0,"end":64000}`
	dir := t.TempDir()
	t.Setenv("CAPTIONS_ARCHIVE", dir)
	audio := filepath.Join(dir, "words.raw")
	pcm := slices.Concat(asrtest.Silence(wire.Rate, time.Second), asrtest.Speak(wire.Rate, 1, 2, 3, 4, 5, 6))
	if err := os.WriteFile(audio, wire.AppendS16(nil, pcm), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, replies := range map[string][]string{
		"transcribed":         {final},
		"1.0 s of audio was":  {`{"type":"notice","kind":"dropped","start":16000,"end":32000}`, final},
		"0.5 s of audio was":  {`{"type":"notice","kind":"error","text":"no","start":16000,"end":24000}`, final},
		"gave no text at all": {},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go relay(t, listener, asrtest.Script(t, func(conn transport.Conn) { answerAtTheEnd(conn, replies) }))
		var said strings.Builder
		args := []string{"transcribe", audio, "--server", "ws://" + listener.Addr().String()}
		code := cli.Main(args, nil, t.Output(), &said)
		if !strings.Contains(said.String(), want) || (code == 0) != (want == "transcribed") || code > 1 {
			t.Errorf("exited with %d, and said %q; want %q", code, said.String(), want)
		}
	}
}

func answerAtTheEnd(conn transport.Conn, replies []string) {
	for {
		m, err := conn.Receive()
		var answers []string
		switch {
		case err != nil:
			return
		case m.Binary:
			chunk, _, _ := wire.DecodeChunk(m.Data, nil)
			answers = []string{string(wire.EncodeAck(chunk))}
		case strings.Contains(string(m.Data), `"hello"`):
			answers = []string{`{"type":"ready","version":1}`}
		case strings.Contains(string(m.Data), `"end"`):
			answers = append(replies, `{"type":"done"}`)
		}
		for _, answer := range answers {
			_ = conn.Send(transport.Text(answer)) // the next Receive fails too
		}
	}
}
