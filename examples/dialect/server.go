package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"

	"captions/asr"
	"captions/live"
	"captions/transport"
)

// startServer serves the scribe protocol on this machine until the program ends.
func startServer(ctx context.Context) (url string, err error) {
	recognizer := new(live.Client)
	if err := recognizer.Prepare(ctx, live.Options{Progress: os.Stderr}); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := transport.Accept(w, r, transport.MaxMessage); err == nil {
			defer conn.Close()
			serve(ctx, conn, recognizer)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	return "ws://" + listener.Addr().String(), nil
}

func serve(ctx context.Context, conn transport.Conn, recognizer *live.Client) {
	send := func(r reply) {
		data, _ := json.Marshal(r)
		_ = conn.Send(transport.Message{Data: data}) // the client may have left
	}
	var start request
	if m, err := conn.Receive(); err != nil || !asr.Decode(m, &start) {
		return
	}
	send(reply{Event: "ready"})

	audio, feed := io.Pipe()
	defer audio.Close()
	go func() {
		defer feed.Close() // at "stop"
		for m, err := conn.Receive(); err == nil && m.Binary; m, err = conn.Receive() {
			_, _ = feed.Write(m.Data)
		}
	}()
	_, err := recognizer.Run(ctx, live.Options{
		Input: "-", Stdin: audio, Discard: true, Settings: map[string]string{"language": start.Language},
		OnCaption: func(c live.Caption) { send(replyFor(c)) },
	})
	if err != nil {
		send(reply{Event: "error", Text: err.Error()})
		return
	}
	send(reply{Event: "done"})
}

func replyFor(c live.Caption) reply {
	r := reply{Event: "partial", Text: c.Text}
	if c.Final {
		r.Event = "final"
	}
	for _, w := range c.Words.All() {
		r.Words = append(r.Words, asr.TimedWord{Text: w.Text, Start: float64(w.Start) / 1000, End: float64(w.End) / 1000})
	}
	return r
}
