package capture

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxFFmpegMessage bounds, in bytes, how much of ffmpeg's complaint is quoted.
const maxFFmpegMessage = 400

// longestJump, in seconds, is the most that the clock of a broadcast stream is
// believed to jump. Beyond it, ffmpeg takes the clock to have been reset.
const longestJump = "600"

// EncoderPadding is the most by which compressing audio is taken to lengthen it.
const EncoderPadding = 500 * time.Millisecond

// selfContained lists ffmpeg's readers that open no other file, as those of playlists do.
const selfContained = "aac,ac3,aiff,amr,asf,au,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"

// openWithFFmpeg has ffmpeg turn the input into a WAV stream at its own rate
// and channel count, which is then read like any other. head is the start of stream.
func (f *File) openWithFFmpeg(stream io.Reader, head []byte, found content) error {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return fmt.Errorf("this is %s, which needs ffmpeg; install ffmpeg and put it on PATH, or convert the file to 16-bit WAV", found.name)
	}
	f.foreign = found.name
	if f.path == "" && found.seeks {
		spool, err := f.tempFile()
		if err != nil {
			return err
		}
		if _, err := io.Copy(spool, stream); err != nil {
			return fmt.Errorf("copy %s to a temporary file: %w", found.name, err)
		}
		f.path = spool.Name()
	}
	contents := f.probe(head, "-show_format", "-show_streams")
	if err := f.chooseTrack(contents.audioTracks()); err != nil {
		return err
	}
	if f.path != "" && !contents.guessed {
		stated := func(s float64) time.Duration { return time.Duration(min(s, math.MaxInt32) * float64(time.Second)) }
		f.claimed = stated(contents.Format.Duration)
		if len(contents.Streams) == 1 { // else it may be the length of another
			f.promised = f.claimed - stated(max(0, contents.Format.Start))
		}
	}
	filter := "aresample=async=1" // fills a jump of the clock with silence
	start, known := f.trackStart(contents, head)
	if !known {
		// Second best: it misses a late start in MPEG-TS, and pads again when the channels change.
		filter += ":first_pts=0"
	}
	cmd := exec.CommandContext(context.Background(), program, slices.Concat(
		[]string{"-nostdin", "-dts_delta_threshold", longestJump}, f.inputArgs(),
		[]string{"-map", "0:" + f.trackName(), "-map_metadata", "-1", "-af", filter},
		[]string{"-c:a", "pcm_f32le", "-f", "wav", "pipe:1"})...)
	output, err := f.startFFmpeg(cmd, stream)
	if err != nil {
		return fmt.Errorf("start ffmpeg: %w", err)
	}
	if _, err := output.Peek(1); err != nil {
		return cmp.Or(f.finish(), fmt.Errorf("ffmpeg found no audio in this %s", found.name))
	}
	err = f.readWAVHeader(output)
	f.lead = samplesIn(start, f.Format())
	return err
}

// inputArgs name the input to ffmpeg or ffprobe, and keep them off the network.
func (f *File) inputArgs() []string {
	input := "pipe:0"
	if f.path != "" {
		input = "file:" + f.path
	}
	args := []string{"-v", "error", "-protocol_whitelist", "file,pipe"}
	if f.untrusted {
		args = append(args, "-format_whitelist", selfContained)
	}
	return append(args, "-i", input)
}

func (f *File) startFFmpeg(cmd *exec.Cmd, stream io.Reader) (*bufio.Reader, error) {
	// A file needs no goroutine to drain it, and cannot fill up and stall ffmpeg.
	log, err := f.tempFile()
	if err != nil {
		return nil, err
	}
	_ = os.Remove(log.Name()) // where the system allows, so that a kill leaves nothing
	cmd.Stderr = log
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if f.path == "" {
		go func() {
			// A failure here reaches the user as ffmpeg's own.
			_, _ = io.Copy(stdin, stream)
			_ = stdin.Close()
		}()
	}
	wait := sync.OnceValue(cmd.Wait)
	f.cleanups = append(f.cleanups, func() error {
		_ = cmd.Process.Kill() // it may have ended already
		_ = wait()
		return nil
	})
	f.finish = func() error { return f.ffmpegOutcome(wait(), log) }
	return bufio.NewReaderSize(stdout, readBuffer), nil
}

func (f *File) ffmpegOutcome(exit error, log io.ReaderAt) error {
	text, _ := io.ReadAll(io.NewSectionReader(log, 0, maxFFmpegMessage))
	message := strings.Join(strings.Fields(string(text)), " ")
	switch {
	case exit != nil && strings.Contains(message, "not on whitelist") && f.untrusted:
		return errors.New("this kind of file is not accepted; convert it to WAV, FLAC, MP3, MP4, Ogg or WebM")
	case exit != nil && strings.Contains(message, "matches no streams") && f.track > 1:
		return fmt.Errorf("this %s has no audio track %d", f.foreign, f.track)
	case exit != nil && strings.Contains(message, "matches no streams"):
		return fmt.Errorf("this %s has no audio track", f.foreign)
	case exit != nil:
		return fmt.Errorf("ffmpeg could not decode this %s (%w): %q", f.foreign, exit, message)
	case message != "" && f.consumed == 0:
		return fmt.Errorf("ffmpeg found no audio in this %s: %q", f.foreign, message)
	case message != "":
		f.warn("ffmpeg reports damage: %q", message)
	}
	if f.consumed > 0 { // ffmpeg often says nothing of an MP3 that was cut short
		if present := durationOf(f.framesIn(f.consumed), f.format.Rate); present < f.promised-EncoderPadding {
			f.warn("truncated: the header promises %.1f s, but %.1f s are present",
				f.promised.Seconds(), present.Seconds())
		}
	}
	return nil
}

// tempFile returns a private file that lasts until Close.
func (f *File) tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "captions-ffmpeg-*")
	if err != nil {
		return nil, err
	}
	f.cleanups = append(f.cleanups, func() error { return errors.Join(file.Close(), os.RemoveAll(file.Name())) })
	return file, nil
}
