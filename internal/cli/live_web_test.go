package cli_test

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestThePrintedLinkControlsTheRunAndItsTokenIsKeptNowhere(t *testing.T) {
	audio, stop := talking(t, new(atomic.Bool))
	r := startWatched(t, audio, nil, "--input", "-", "--reader-code", "tulip")
	r.page.Wait(`document.querySelector(".utterance button")`)
	r.page.Click("#pause")
	r.await("paused", "PAUSED")
	r.page.Click(".utterance button")
	r.page.Press(" and so on\r")
	r.page.Wait(`document.querySelector(".corrected")`)

	base, token, _ := strings.Cut(r.link, "operator?token=")
	// A line has its cue once it is timed, which is up to a second after its final.
	var srt []byte
	for deadline := time.Now().Add(20 * time.Second); !bytes.Contains(srt, []byte("and so on")); {
		response, err := http.Get(base + "talk.srt?code=tulip")
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("a reader downloads %q, %v", srt, err)
		}
		srt, _ = io.ReadAll(response.Body)
		response.Body.Close()
		time.Sleep(50 * time.Millisecond)
	}
	r.page.Click("#pause")
	r.await("live", "")
	stop()
	r.finish(0)

	var stored []byte
	archive := r.Args[slices.Index(r.Args, "--archive")+1]
	err := filepath.WalkDir(archive, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		stored = append(stored, data...)
		return err
	})
	if err != nil || !bytes.Contains(stored, []byte("and so on")) {
		t.Fatalf("the archive lacks the edit: %v", err)
	}
	if bytes.Contains(stored, []byte(token)) || bytes.Contains(stored, []byte("tulip")) {
		t.Error("the archive has the token or the code")
	}
}
