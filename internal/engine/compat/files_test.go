package compat

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"captions/internal/engine"
)

const transcriptions = "/v1/audio/transcriptions"

type answer struct {
	status int
	header http.Header
	body   string
}

// request returns a form with a file, and then fields given as NAME=VALUE.
func (r *rig) request(ctx context.Context, path string, file []byte, fields ...string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if file != nil {
		part, _ := form.CreateFormFile("file", "talk") // writes to memory cannot fail
		_, _ = part.Write(file)
	}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		_ = form.WriteField(name, value)
	}
	_ = form.Close()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.address+path, &body)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {form.FormDataContentType()}}
	request.Close = true
	return request
}

// ask gives a failure as the body.
func ask(request *http.Request) answer {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a short one fails its comparison
	return answer{response.StatusCode, response.Header, string(body)}
}

func (r *rig) post(t *testing.T, file []byte, fields ...string) answer {
	return ask(r.request(t.Context(), transcriptions, file, fields...))
}

func (a answer) mustRefuse(t *testing.T, status int, code, saying string) {
	t.Helper()
	e := gjson.Get(a.body, "error")
	if a.status != status || e.Get("code").Str != code || !strings.Contains(e.Get("message").Str, saying) {
		t.Errorf("got %d %s, want %d %s with %q", a.status, a.body, status, code, saying)
	}
}

func TestFileInEachFormat(t *testing.T) {
	r := start(t)
	for field, want := range map[string]string{
		"model=whisper-1": `{"text":"Word0, Word1. Word2.",` +
			`"usage":{"type":"duration","seconds":5.2},"model":"fake"}` + "\n",
		"response_format=text": "Word0, Word1. Word2.\n",
		"response_format=srt": "1\n00:00:00,500 --> 00:00:02,250\nWord0, Word1.\n\n" +
			"2\n00:00:04,000 --> 00:00:05,000\nWord2.\n\n",
		"response_format=vtt": "WEBVTT\n\n00:00:00.500 --> 00:00:02.250\nWord0, Word1.\n\n" +
			"00:00:04.000 --> 00:00:05.000\nWord2.\n\n",
		"stream=true": `data: {"type":"transcript.text.delta","delta":"Word0,"}` + "\n\n" +
			`data: {"type":"transcript.text.delta","delta":" Word1."}` + "\n\n" +
			`data: {"type":"transcript.text.delta","delta":" Word2."}` + "\n\n" +
			`data: {"type":"transcript.text.done","text":"Word0, Word1. Word2.","model":"fake"}` + "\n\n",
	} {
		if a := r.post(t, wav(talk(16000)), field); a.body != want || a.header.Get("openai-model") != "fake" {
			t.Errorf("%s gave %v\n%q, want\n%q", field, a.header, a.body, want)
		}
	}
	a := r.post(t, wav(talk(16000)), "response_format=verbose_json", "timestamp_granularities[]=word")
	got := gjson.Get(a.body, "[task,language,duration,words.2,segments.#.start,segments.2.avg_logprob]").Raw
	want := `["transcribe","english",5.2,{"word":"Word2","start":4,"end":4.7},[0.5,1.5,4],-0.6931471805599453]`
	if got != want {
		t.Errorf("got %s from %s", got, a.body)
	}
	a = r.post(t, wav(sound(16000, 500)), "response_format=verbose_json", "timestamp_granularities[]=word")
	if got := gjson.Get(a.body, "[text,words,segments]").Raw; got != `["",[],[]]` {
		t.Errorf("silence gave %s", a.body)
	}
}

func TestFileOptionsAreHonouredOrReported(t *testing.T) {
	r, file := start(t), wav(talk(16000))
	a := r.post(t, file[:len(file)-100], "language=fr", "prompt=Ada", "keywords[]=Go",
		"temperature=0.7", "chunking_strategy=auto")
	warnings := gjson.Get(a.body, "warnings").Array()
	if len(warnings) != 2 || !strings.Contains(warnings[0].Str, "temperature") ||
		!strings.Contains(warnings[1].Str, "truncated") || len(a.header.Values(headerWarning)) != 2 {
		t.Errorf("got %v %s", a.header, a.body)
	}
	if s := r.newest.Load(); s.cfg.Language != "fr" || s.cfg.Prompt != "Ada, Go" ||
		!s.cfg.Wait || s.patience != engine.Forever {
		t.Errorf("the stream has %+v, and a patience of %v", s.cfg, s.patience)
	}
}

func TestOptionsInTheURLAreReported(t *testing.T) {
	r, want := start(t), `["in the URL, \"language\" has no effect on this server"]`
	request := r.request(t.Context(), transcriptions+"?language=fr", wav(sound(16000, 100)))
	request.Header.Set("Authorization", "bearer "+token) // the scheme's case is free
	if a := ask(request); gjson.Get(a.body, "warnings").Raw != want {
		t.Errorf("got %s", a.body)
	}
	expect(r.dial(t, "/v1/realtime?intent=transcription&model=any&language=fr"),
		func(data json.RawMessage) string { return gjson.GetBytes(data, "warnings").Raw }, want)
}

func TestFileRefusals(t *testing.T) {
	r, file := start(t), wav(sound(16000, 100))
	r.post(t, nil, "model=whisper-1").mustRefuse(t, 400, "invalid_value", `named "file"`)
	r.post(t, file, "response_format=diarized_json").mustRefuse(t, 400, "invalid_value", "use one of")
	r.post(t, file, "timestamp_granularities[]=word").mustRefuse(t, 400, "invalid_value", "verbose_json")
	r.post(t, file, "stream=true", "response_format=srt").mustRefuse(t, 400, "invalid_value", "streamed")
	r.post(t, file, "language=xx").mustRefuse(t, 400, "invalid_value", "xx")
	r.post(t, file, "prompt="+strings.Repeat("a", 70000)).mustRefuse(t, 400, "invalid_value", "besides")
	r.post(t, []byte("Dear sir or madam")).mustRefuse(t, 400, "undecodable_audio", "the file: this is text")
	r.post(t, []byte{}).mustRefuse(t, 400, "undecodable_audio", "empty")
	r.post(t, file[44:]).mustRefuse(t, 400, "undecodable_audio", "no known format")
	r.post(t, wav(sound(16000, 21000)), "prompt=hang").mustRefuse(t, 413, "audio_too_long", "--max-audio")
	ask(r.request(t.Context(), "/v1/audio/translations", file)).mustRefuse(t, 400, "invalid_value", "--translate-model")
	ask(r.request(t.Context(), "/v1/audio/speech", file)).mustRefuse(t, 404, "unknown_url", transcriptions)

	request := r.request(t.Context(), transcriptions, file)
	request.Header.Del("Authorization")
	ask(request).mustRefuse(t, 401, "invalid_api_key", "token")

	request = r.request(t.Context(), transcriptions, file)
	request.Body, request.ContentLength = io.NopCloser(io.LimitReader(request.Body, 1000)), -1
	ask(request).mustRefuse(t, 400, "invalid_value", "not a whole")
}

func TestUploadLimit(t *testing.T) {
	r := start(t, func(s *Service) { s.MaxUpload = 1000 })
	request := r.request(t.Context(), transcriptions, make([]byte, 1000))
	request.ContentLength = -1
	ask(request).mustRefuse(t, 413, "file_too_large", "--max-upload")

	// A stated length is refused before any of it has come.
	never, stop := io.Pipe()
	defer stop.Close()
	request.Body, request.ContentLength = never, 1<<30
	ask(request).mustRefuse(t, 413, "file_too_large", "--max-upload")
}

func TestSpeechThatFailsFailsTheRequest(t *testing.T) {
	r := start(t)
	r.post(t, wav(talk(16000)), "prompt=fail").mustRefuse(t, 500, "server_error", "could not be decoded")
	if a := r.post(t, wav(talk(16000)), "prompt=fail", "stream=true"); !strings.Contains(a.body, `data: {"error":`) ||
		strings.Contains(a.body, "text.done") {
		t.Errorf("the streamed reply is %s", a.body)
	}
}

func TestFilesAtOnceAndClientsThatLeave(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	t.Cleanup(func() { // after the server's
		if left, _ := os.ReadDir(spool); len(left) > 0 {
			t.Errorf("uploads are left behind: %v", left)
		}
	})
	r, file := start(t, func(s *Service) { s.Server.MaxFiles = 1 }), wav(sound(16000, 100))
	ctx, leave := context.WithCancel(t.Context())
	go ask(r.request(ctx, transcriptions, file, "prompt=hang"))
	stream := <-r.opened
	r.post(t, file).mustRefuse(t, 429, "rate_limit_exceeded", "--max-files")
	r.awaitMetric(t, `refusals_total{reason="files"} 1`)
	leave()
	<-stream.closed
}

func (r *rig) awaitMetric(t *testing.T, line string) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(10 * ms) {
		request := r.request(t.Context(), "/metrics", nil)
		request.Method = http.MethodGet
		if a := ask(request); strings.Contains(a.body, line) {
			return
		} else if time.Since(began) > time.Minute {
			t.Fatalf("no %s in %s", line, a.body)
		}
	}
}

func TestARoutesPanicIsLogged(t *testing.T) {
	var log bytes.Buffer
	t.Cleanup(func() { // after the server's
		if !strings.Contains(log.String(), "panic serving") {
			t.Errorf("the log is %q", &log)
		}
	})
	start(t, func(s *Service) {
		s.Server.Log = zerolog.New(zerolog.SyncWriter(&log)).Level(zerolog.InfoLevel)
		s.Transcriber.NewStream = nil
	}).post(t, wav(talk(16000)))
}

func TestUploadsThatStopHalfWay(t *testing.T) {
	var log bytes.Buffer
	t.Cleanup(func() { // after the server's
		if !strings.Contains(log.String(), `"reason":"moved"`) {
			t.Errorf("the shutdown is not given as the reason: %s", &log)
		}
	})
	r := start(t, func(s *Service) {
		s.Server.Drain, s.Server.Log = 2*time.Second, zerolog.New(zerolog.SyncWriter(&log))
	})
	begin := func() net.Conn {
		var whole bytes.Buffer
		conn, err := net.Dial("tcp", r.address)
		if err == nil {
			err = r.request(t.Context(), transcriptions, wav(talk(16000))).Write(&whole)
		}
		if err == nil {
			_, err = conn.Write(whole.Bytes()[:2000])
		}
		if err != nil {
			t.Fatal(err)
		}
		r.awaitMetric(t, `files{protocol="openai-http"} 1`)
		return conn
	}
	begin().Close()
	r.awaitMetric(t, `departures_total{reason="closed"} 1`)
	r.awaitMetric(t, `files{protocol="openai-http"} 0`)

	conn := begin()
	defer conn.Close()
	r.shutDown()
	reply, _ := io.ReadAll(conn) // a stalled machine cuts it off first, but logs it all the same
	if len(reply) > 0 && !strings.Contains(string(reply), "server_shutting_down") {
		t.Errorf("got %q", reply)
	}
}

func TestFileThatOutlastsAShutdownIsToldToTryAgain(t *testing.T) {
	r := start(t, func(s *Service) { s.Server.Drain = 2 * time.Second })
	go func() {
		<-r.opened
		r.shutDown()
	}()
	if a := r.post(t, wav(talk(16000)), "prompt=hang"); a.status != 0 { // a stalled machine cuts it off first
		a.mustRefuse(t, 503, "server_shutting_down", "try again")
	}
}

func needFFmpeg(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil || testing.Short() {
		t.Skip("needs ffmpeg, and some seconds")
	}
}

func encode(t *testing.T, pcm []float32, name string, args ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	args = append(append([]string{"-v", "error", "-i", "-"}, args...), path)
	cmd := exec.CommandContext(t.Context(), "ffmpeg", args...)
	cmd.Stdin = bytes.NewReader(wav(pcm))
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLengthOfCompressedAudioIsLimited(t *testing.T) {
	needFFmpeg(t)
	r, long := start(t), sound(16000, 25000)
	r.post(t, encode(t, long, "a.flac"), "prompt=hang").mustRefuse(t, 413, "audio_too_long", "20s")
	r.post(t, encode(t, long, "unsaid.webm", "-live", "1")).mustRefuse(t, 413, "audio_too_long", "20s")
	if a := r.post(t, encode(t, sound(16000, 20000), "just.mp3")); a.status != http.StatusOK {
		t.Errorf("audio as long as the limit gave %s", a.body)
	}
}

func TestUploadCannotNameAnotherFile(t *testing.T) {
	needFFmpeg(t)
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	if err := os.WriteFile(filepath.Join(spool, "other.wav"), wav(talk(16000)), 0o600); err != nil {
		t.Fatal(err)
	}
	// The tag makes it look like MP3, and ffmpeg skips it.
	playlist := "ID3\x04\x00\x00\x00\x00\x00\x0a" + strings.Repeat("\x00", 10) +
		"ffconcat version 1.0\nfile other.wav\n"
	start(t).post(t, []byte(playlist)).mustRefuse(t, 400, "undecodable_audio", "not accepted")
}
