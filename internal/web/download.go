package web

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"sync"

	"captions/internal/subtitle"
)

// A fileKind is a form in which the talk can be downloaded.
type fileKind struct{ extension, format, mediaType string }

var fileKinds = []fileKind{
	{"txt", subtitle.Text, "text/plain"},
	{"srt", subtitle.SRT, "application/x-subrip"},
	{"vtt", subtitle.VTT, "text/vtt"},
}

// downloads keeps the files made since the talk last changed, for when a whole hall asks at once.
type downloads struct {
	mu      sync.Mutex
	version int
	files   map[string][]byte
}

// file returns the name and content of a track's file.
func (t *transcript) file(kind fileKind, track string) (name string, content []byte, err error) {
	d := &t.downloads
	d.mu.Lock()
	defer d.mu.Unlock()
	t.lock.RLock()
	defer t.lock.RUnlock()
	if track, err = subtitle.FindTrack(cmp.Or(track, subtitle.Original), t.talk.Tracks()); err != nil {
		return "", nil, err
	}
	if name = "talk." + kind.extension; track != "" {
		name = subtitle.TrackPath(name, track)
	}
	// A line's times come after its text, and are no revision.
	if version := t.talk.Revision() + t.timed; d.files == nil || d.version != version {
		d.files, d.version = map[string][]byte{}, version
	}
	if d.files[name] == nil {
		var out bytes.Buffer
		if err := t.talk.Write(&out, kind.format, track, t.layout); err != nil {
			return "", nil, err
		}
		d.files[name] = out.Bytes()
	}
	return name, d.files[name], nil
}

func (t *transcript) download(kind fileKind) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, content, err := t.file(kind, r.URL.Query().Get("track"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", kind.mediaType+"; charset=utf-8")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		_, _ = w.Write(content) // a reader who has gone needs no answer
	}
}
