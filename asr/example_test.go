package asr_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"captions/asr"
	"captions/transport"
)

// terse is a protocol of 16-bit audio and the word "stop", answered by {"text": …, "final": …}.
type terse struct{ asr.Kit }

func (t *terse) End() { t.SendText("stop") }

func (t *terse) Parse(m transport.Message) error {
	var reply struct {
		Text  string
		Final bool
	}
	if !asr.Decode(m, &reply) {
		return nil
	}
	if reply.Final {
		t.Final(asr.Result{Text: reply.Text})
	} else {
		t.Partial(asr.Result{Text: reply.Text})
	}
	return nil
}

// serveTerse stands in for a recognizer.
func serveTerse(w http.ResponseWriter, r *http.Request) {
	conn, err := transport.Accept(w, r, transport.MaxMessage)
	if err != nil {
		return
	}
	defer conn.Close()
	for m, err := conn.Receive(); err == nil; m, err = conn.Receive() {
		if m.Binary {
			_ = conn.Send(transport.Text(`{"text": "good"}`))
			continue
		}
		_ = conn.Send(transport.Text(`{"text": "good morning", "final": true}`))
		conn.Goodbye(transport.CloseNormal, "")
	}
}

// A dialect is usually handed to package live, which opens it as this does.
func ExampleStreaming() {
	dialect := asr.Streaming(asr.Dialect{Name: "terse"}, func() asr.Adapter { return new(terse) })

	server := httptest.NewServer(http.HandlerFunc(serveTerse))
	defer server.Close()
	address, _ := transport.ParseURL(server.URL)
	session, err := dialect.Open(context.Background(), transport.Target{URL: address}, asr.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer session.Close()

	// If a send fails, Events closes and Err says why.
	_ = session.Send(asr.Audio{PCM: make([]float32, dialect.Rate/10)})
	_ = session.End()
	for event := range session.Events() {
		if event.Kind == asr.Text {
			fmt.Printf("%q final=%t\n", event.Result.Text, event.Result.Final)
		}
	}
	fmt.Println("error:", session.Err())
	// Output:
	// "good" final=false
	// "good morning" final=true
	// error: <nil>
}
