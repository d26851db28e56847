package released_test

import (
	"encoding/binary"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

func TestAProtocol1ClientSpeaksToOurServer(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	output(t, "setup", "--model", "base")
	address := freeAddress()
	cmd := command(t, "serve", "--model", "base", "--listen", address)
	cmd.Env = append(cmd.Env, "CAPTIONS_TOKEN=secret")
	start(t, cmd)
	if status, _, body := get(t, "http://"+address+"/healthz"); status != http.StatusOK ||
		strings.TrimSpace(string(must(io.ReadAll(body)))) != "ok" {
		t.Fatalf("/healthz gave status %d, or did not say ok", status)
	}

	t.Run("ws", func(t *testing.T) {
		conn, response, err := websocket.DefaultDialer.Dial("ws://"+address+"/?token=secret", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		defer conn.Close()
		converse(t, conn)
	})
	t.Run("http", func(t *testing.T) {
		body, out := io.Pipe()
		defer out.Close()
		request := must(http.NewRequest(http.MethodPost, "http://"+address+"/", body))
		request.Header.Set("Content-Type", framesType)
		request.Header.Set("Authorization", "Bearer secret")
		response, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		converse(t, frames{response.Body, out})
	})
	t.Run("pipe", func(t *testing.T) {
		cmd := command(t, "serve", "--model", "base", "--stdio")
		server := frames{must(cmd.StdoutPipe()), must(cmd.StdinPipe())}
		start(t, cmd)
		converse(t, server)
	})
}

// A client keeps what a server has said.
type client struct {
	*testing.T
	server       peer
	chunks, sent int
	replies      map[string][]gjson.Result
	results      int
}

// converse has the first sentence of a.wav recognized, and checks each message on the way.
func converse(t *testing.T, server peer) {
	c := &client{T: t, server: server, replies: map[string][]gjson.Result{}}
	c.send(opText, []byte(`{"type":"hello","version":1,"backlog_us":3000000,"settings":{"language":"en",`+
		`"prompt":"Timetable","endpoint_silence_us":400000,"min_speech_us":128000,"speech_pad_us":256000,`+
		`"vad_threshold":0.4,"max_lag_us":60000000,"wait":true}}`))
	facts := namesOnly(jsonFacts("ready", c.await("ready", 1)), "ready.threads")

	const second = 2 * 16000
	audio := samplesOf("../../audio-fixtures/a.wav")
	c.sendAudio(audio[:second*3/2])
	partial := c.await("partial", 1)
	status := c.await("status", 1)
	c.sendAudio(audio[second*3/2 : second*23/10])
	c.send(opText, []byte(`{"type":"flush"}`))
	final := c.await("final", 1)
	c.send(opText, []byte(`{"type":"end"}`))
	c.await("done", 1)

	var text string
	for _, final := range c.replies["final"] {
		text += " " + final.Get("text").Str
	}
	if !strings.Contains(strings.ToLower(strings.Join(strings.Fields(text), " ")), "morning train was late") {
		t.Errorf("the finals say %q", text)
	}
	for _, reply := range []gjson.Result{partial, final, status} {
		for field, value := range reply.Map() {
			facts = append(facts, reply.Get("type").Str+"."+field+" = "+value.Type.String())
		}
	}
	checkPins(t, "protocol-server", facts)
}

func (c *client) send(opcode int, payload []byte) {
	if err := c.server.WriteMessage(opcode, payload); err != nil {
		c.Fatal(err)
	}
}

func (c *client) sendAudio(audio []byte) {
	for samples := range slices.Chunk(audio, 3200) {
		c.send(opBinary, append(binary.LittleEndian.AppendUint32(nil, uint32(c.chunks)), samples...))
		c.sent += len(samples) / 2
		if ack := c.await("ack", c.chunks+1); ack.Get("chunk").Int() != int64(c.chunks) {
			c.Fatalf("chunk %d was answered by %s", c.chunks, ack.Raw)
		}
		c.chunks++
	}
}

// await returns the nth message of a type.
func (c *client) await(kind string, n int) gjson.Result {
	for deadline := time.Now().Add(2 * time.Minute); len(c.replies[kind]) < n; {
		opcode, payload, err := c.server.ReadMessage()
		reply := gjson.ParseBytes(payload)
		got := reply.Get("type").Str
		if err != nil || opcode != opText || got == "error" || time.Now().After(deadline) {
			c.Fatalf("waiting for %s: got %q, %v", kind, payload, err)
		}
		c.replies[got] = append(c.replies[got], reply)
		if got == "partial" || got == "final" {
			c.checkResult(reply)
		}
	}
	return c.replies[kind][n-1]
}

func (c *client) checkResult(result gjson.Result) {
	c.results++
	number := func(field string) int { return int(result.Get(field).Int()) }
	if number("seq") != c.results {
		c.Errorf("result %d is %s", c.results, result.Raw)
	}
	if !slices.IsSorted([]int{0, number("start"), number("end"), number("consumed"), c.sent}) {
		c.Errorf("after %d samples, the positions are out of order in %s", c.sent, result.Raw)
	}
	// The sentence starts at 0.5 s.
	if c.results == 1 && (number("utterance") != 0 || number("end") < 8000) {
		c.Errorf("the first result is %s", result.Raw)
	}
}
