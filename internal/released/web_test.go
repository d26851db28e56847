package released_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// get waits for something to listen, and returns its answer.
func get(t *testing.T, url string) (status int, mediaType string, body io.Reader) {
	t.Helper()
	client := http.Client{Timeout: time.Minute}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := client.Get(url)
		if err == nil {
			t.Cleanup(func() { response.Body.Close() })
			mediaType, _, _ = strings.Cut(response.Header.Get("Content-Type"), ";")
			return response.StatusCode, mediaType, response.Body
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestPagesAndMetricsKeepTheirNames(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	start(t, command(t, "live", "--input", oneWord, "--server", "ws://"+startServer(t).address, "--web="+address))
	var facts []string
	for _, path := range []string{"/events/overlay", "/events/operator", "/", "/overlay", "/operator", "/metrics"} {
		status, mediaType, body := get(t, "http://"+address+path)
		facts = append(facts, fmt.Sprintf("GET %s = %d %s", path, status, mediaType))
		switch mediaType {
		case "text/event-stream":
			facts = append(facts, stateFields(path, body)...)
		case "text/plain":
			facts = append(facts, series(body)...)
		}
	}
	checkPins(t, "web", facts)
}

// stateFields names the fields of the first state in a stream of events.
func stateFields(path string, events io.Reader) (facts []string) {
	for lines := bufio.NewScanner(events); facts == nil && lines.Scan(); {
		if state, ok := strings.CutPrefix(lines.Text(), "data:"); ok {
			for field := range gjson.Parse(state).Map() {
				facts = append(facts, path+" has "+field)
			}
		}
	}
	return facts
}

// series returns the types, names and labels in Prometheus's text format.
func series(metrics io.Reader) (facts []string) {
	for lines := bufio.NewScanner(metrics); lines.Scan(); {
		switch words := strings.Fields(lines.Text()); {
		case len(words) == 4 && words[1] == "TYPE":
			facts = append(facts, words[2]+" = "+words[3])
		case len(words) == 2:
			facts = append(facts, words[0])
		}
	}
	return facts
}
