package record

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"captions/capture"
	"captions/internal/input"
	"captions/internal/servers"
	"captions/ledger"
	"captions/settings"
)

type file struct{ capture.Source }

func (file) Info() capture.Info {
	return capture.Info{Kind: "file", Format: capture.Format{Rate: 16000, Channels: 1}, Blocksize: 320}
}

func TestHeaderShowsWhatAServerChangesOrLacks(t *testing.T) {
	var set settings.Set
	var err error
	for name, value := range map[string]string{
		"server": "ws://127.0.0.1:1/?token=hunter2", "dialect": "assemblyai", "speech-pad": "96ms", "chunk": "10ms",
	} {
		if set, err = set.With(name, value); err != nil {
			t.Fatal(err)
		}
	}
	server, err := servers.Primary(set)
	if err != nil {
		t.Fatal(err)
	}
	in := &input.Input{Source: file{}}
	chunk := servers.ChunkLength(set.Chunk, in.Info(), server)
	h := Describe(ledger.Header{}, Conditions{Settings: set, Input: in, Server: server, Chunk: chunk})
	if h.Settings["chunk"].Requested != "10ms" || h.Effective("chunk") != "50ms" || h.Settings["speech-pad"].Effective != nil {
		t.Errorf("%+v", h.Settings)
	}
	want := []string{"--chunk 10ms is 50ms with this server", "--speech-pad has no effect with this server"}
	if got := Unheeded(&h, set); !slices.Equal(got, want) {
		t.Errorf("warnings: %q, want %q", got, want)
	}
	var stored bytes.Buffer
	if err := ledger.Write(&stored, ledger.Event{Header: &h}); err != nil || strings.Contains(stored.String(), "hunter2") {
		t.Errorf("%v: %s", err, &stored)
	}
}
