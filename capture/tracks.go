package capture

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A container is what ffprobe says of a file, or of the start of a pipe.
type container struct {
	Format struct {
		Start    float64 `json:"start_time,string"`
		Duration float64 `json:"duration,string"`
	}
	Streams []track
	Packets []struct {
		Time float64 `json:"pts_time,string"`
	}
	// guessed is set if Duration comes from the first frames' bit rate, which may be out many times over.
	guessed bool
}

type track struct {
	Kind        string `json:"codec_type"`
	Disposition struct{ Default int }
	Tags        struct{ Language, Title string }
}

// probe returns an empty container if ffprobe is missing or fails. Whether the
// input can be read is for ffmpeg to say.
func (f *File) probe(head []byte, args ...string) container {
	args = slices.Concat(f.inputArgs(), []string{"-v", "warning", "-of", "json"}, args)
	cmd := exec.CommandContext(context.Background(), "ffprobe", args...)
	var remarks bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(head), &remarks
	var c container
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &c) != nil {
		return container{}
	}
	c.guessed = strings.Contains(remarks.String(), "Estimating duration from bitrate")
	return c
}

func (c container) audioTracks() []track {
	return slices.DeleteFunc(slices.Clone(c.Streams), func(t track) bool { return t.Kind != "audio" })
}

// chooseTrack settles f.track, and says when there are others.
func (f *File) chooseTrack(tracks []track) error {
	if len(tracks) > 0 && f.track > len(tracks) {
		return fmt.Errorf("there is no audio track %d; this %s has %s", f.track, f.foreign, listTracks(tracks))
	}
	if f.track > 0 {
		return nil
	}
	f.track = 1 + max(0, slices.IndexFunc(tracks, func(t track) bool { return t.Disposition.Default != 0 }))
	if len(tracks) > 1 {
		f.warn("taking audio track %d of %s; --audio-track chooses another", f.track, listTracks(tracks))
	}
	return nil
}

func listTracks(tracks []track) string {
	if len(tracks) == 1 {
		return "only one"
	}
	var labels []string
	for i, t := range tracks {
		if name := strings.TrimSpace(strings.TrimPrefix(t.Tags.Language+" ", "und ") + t.Tags.Title); name != "" {
			labels = append(labels, fmt.Sprintf("%d is %.40q", i+1, name))
		}
	}
	if len(labels) == 0 {
		return fmt.Sprint(len(tracks))
	}
	return fmt.Sprintf("%d (%s)", len(tracks), strings.Join(labels, ", "))
}

// trackStart returns how long after the container's start the chosen track begins.
// It asks for the first packet, since a late stream's own start time is only a guess.
func (f *File) trackStart(c container, head []byte) (start time.Duration, known bool) {
	if len(c.Streams) <= 1 {
		return 0, len(c.Streams) == 1
	}
	first := f.probe(head, "-select_streams", f.trackName(), "-read_intervals", "%+#1", "-show_entries", "packet=pts_time")
	if len(first.Packets) == 0 {
		return 0, false
	}
	return time.Duration(max(0, first.Packets[0].Time-c.Format.Start) * float64(time.Second)), true
}

// trackName is the chosen track in ffmpeg's notation.
func (f *File) trackName() string { return fmt.Sprint("a:", f.track-1) }
