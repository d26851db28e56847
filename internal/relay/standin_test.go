package relay

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

const (
	secret       = "s3cr3t"
	zoomQuery    = "id=7&ns=GZ%3D%3D&expire=86400&sparams=id%2Cns%2Cexpire&signature=" + secret
	youTubeQuery = "cid=" + secret
)

// A standIn is a caption address that fails the test for any request that its service's document does not allow.
type standIn struct {
	t *testing.T
	// fault, if set, answers a caption in its place when it returns a status. 0 is no answer at all.
	fault func(text string) (status int, applies bool)
	// ahead is how far its clock is ahead. With noCount, Zoom's count is not to be had.
	ahead   time.Duration
	noCount bool

	mu sync.Mutex
	// seq is that of the last caption taken, and tried and body are those of the last that was sent.
	seq, tried int
	body       string
	taken      []taken
	attempts   []time.Time
	heartbeats int
}

type taken struct {
	seq            int
	text, language string
	at, stamp      time.Time
}

// RoundTrip serves in the test's own time, without a socket.
func (s *standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if s.ServeHTTP(w, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return w.Result(), nil
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, answer := s.answer(r)
	if status == 0 {
		<-r.Context().Done()
		return
	}
	w.WriteHeader(status)
	fmt.Fprintln(w, answer)
}

func (s *standIn) answer(r *http.Request) (status int, answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	refuse := func(status int, why string) (int, string) {
		s.t.Errorf("%s %s: %s", r.Method, r.URL, why)
		return status, why
	}
	isZoom, query := strings.HasPrefix(r.URL.RawQuery, zoomQuery), r.URL.Query()
	if r.Method == http.MethodGet && r.URL.Path == "/closedcaption/seq" && r.URL.RawQuery == zoomQuery {
		if s.noCount {
			return http.StatusNotFound, ""
		}
		s.tried = s.seq
		return http.StatusOK, strconv.Itoa(s.seq)
	}
	data, _ := io.ReadAll(r.Body)
	body, now := string(data), time.Now().Add(s.ahead).UTC()
	seq, err := strconv.Atoi(query.Get("seq"))
	switch kind := r.Header.Get("Content-Type"); {
	case r.Method != http.MethodPost || r.URL.Path != "/closedcaption":
		return refuse(http.StatusMethodNotAllowed, "no POST of captions")
	case !isZoom && !strings.HasPrefix(r.URL.RawQuery, youTubeQuery+"&"), err != nil, len(query["seq"]) != 1:
		return refuse(http.StatusForbidden, "not the signed query and one seq")
	case kind != "text/plain" && (!isZoom || kind != "text/plain; charset=utf-8"), !utf8.Valid(data):
		return refuse(http.StatusBadRequest, "not plain text in UTF-8")
	case isZoom && (body == "" || len(query["lang"]) != 1):
		return refuse(http.StatusBadRequest, "no text, or not one lang")
	case body == "":
		s.heartbeats++
		return http.StatusOK, now.Format(stampLayout)
	case seq == s.tried && body != s.body:
		return refuse(http.StatusBadRequest, "other text under the last number")
	case seq != s.tried && seq != s.tried+1 && (isZoom || s.tried > 0):
		return refuse(http.StatusBadRequest, fmt.Sprint("the last number was ", s.tried))
	}
	s.tried, s.body, s.attempts = seq, body, append(s.attempts, time.Now())
	c := taken{seq: seq, text: body, language: query.Get("lang"), at: time.Now()}
	if !isZoom {
		lines := strings.Split(body, "\n")
		if c.stamp, err = time.Parse(stampLayout, lines[0]); err != nil || len(lines) != 3 || lines[2] != "" {
			return refuse(http.StatusBadRequest, "no line of time and line of text: "+body)
		}
		if n := len(s.taken); now.Sub(c.stamp).Abs() > time.Minute || n > 0 && c.stamp.Before(s.taken[n-1].stamp) {
			return refuse(http.StatusBadRequest, "a time that is far off, or goes back: "+body)
		}
		c.text = lines[1]
	}
	if s.fault != nil {
		if status, applies := s.fault(c.text); applies {
			return status, r.URL.String()
		}
	}
	if seq != s.seq {
		s.seq, s.taken = seq, append(s.taken, c)
	}
	return http.StatusOK, now.Format(stampLayout)
}

func (s *standIn) texts() string {
	var all []string
	for _, c := range s.taken {
		all = append(all, c.text)
	}
	return strings.Join(all, "|")
}
