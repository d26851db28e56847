package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"captions/capture"
	"captions/internal/audioapi"
	"captions/internal/engine"
	"captions/internal/engine/server"
)

// file answers a request to transcribe or to translate.
func (s *Service) file(c *server.Client, w http.ResponseWriter, r *http.Request) error {
	m, translate := s.Transcriber, r.URL.Path == audioapi.TranslationsPath
	if translate {
		if m = s.Translator; m.NewStream == nil {
			return invalid("model", "model %s cannot translate; %s", s.Transcriber.Info.Model, translatorRemedy)
		}
	}
	spool, err := os.CreateTemp("", "captions-upload-*")
	if err != nil {
		return cannotStore
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	fields, err := s.receive(c.Context(), w, r, spool)
	if err != nil {
		return err
	}
	options, err := parseFileOptions(fields, s.Server.Defaults, translate)
	if err != nil {
		return err
	}
	options.warnings = append(options.warnings, unusedParameters(r)...)
	if m.Warning != "" {
		options.warnings = append(options.warnings, m.Warning)
	}

	ctx, stop := context.WithCancelCause(r.Context())
	defer stop(nil)
	defer context.AfterFunc(c.Context(), func() { stop(shuttingDown) })()
	reply := &fileReply{fileOptions: options, w: w, model: m.Info.Model, began: time.Now()}
	read := func(final engine.Reading) {
		if ctx.Err() != nil { // no text may follow a gap
			return
		}
		if err := reply.add(final); err != nil {
			stop(err)
		}
	}
	watcher := engine.Watcher{Began: func(time.Duration) {}, Read: read}
	stream, err := watched{Model: m, watcher: watcher, yields: true}.open(c, options.cfg, stop)
	if err != nil {
		return err
	}
	closeStream := closeWith(ctx, stream.Close)
	heard, warnings, err := s.recognize(ctx, stream, spool.Name())
	closeStream()

	// What ffmpeg says names the spool, which is the server's own business.
	anonymous := strings.NewReplacer("file:"+spool.Name(), "the file", spool.Name(), "the file").Replace
	if err := cmp.Or(context.Cause(ctx), err); errors.Is(err, context.Canceled) {
		return io.EOF // the client has left
	} else if err != nil {
		if f, ok := errors.AsType[*fault](err); ok && f.param == "file" {
			f.text = anonymous(f.text)
		}
		return reply.fail(err)
	}
	for _, warning := range warnings {
		reply.warnings = append(reply.warnings, anonymous(warning))
	}
	return reply.finish(heard)
}

// closeWith calls release once: as soon as ctx is done, or when the function that it returns is called.
func closeWith(ctx context.Context, release func()) func() {
	once := sync.OnceFunc(release)
	forget := context.AfterFunc(ctx, once)
	return func() {
		forget()
		once()
	}
}

// recognize feeds a stream all of a file. It returns how long that was, and what damage it had.
func (s *Service) recognize(
	ctx context.Context, stream server.Stream, path string,
) (_ time.Duration, warnings []string, _ error) {
	audio, err := capture.OpenFile(path, capture.FileConfig{Untrusted: true})
	if err != nil {
		return 0, nil, undecodable(err.Error())
	}
	defer closeWith(ctx, func() { audio.Close() })()
	if audio.IsRaw() {
		return 0, nil, undecodable("the file is in no known format; send WAV, FLAC, MP3, MP4, Ogg or WebM")
	}
	tooLong := &fault{status: http.StatusRequestEntityTooLarge, code: "audio_too_long", param: "file",
		text: fmt.Sprintf("the audio is longer than %v; split it, or raise the server's --max-audio",
			s.MaxAudio)}
	longest := s.MaxAudio + capture.EncoderPadding // so that audio split at the limit passes
	if audio.ClaimedLength() > longest {
		return 0, nil, tooLong
	}
	var samples int64
	err = readMono(audio, func(pcm []float32) error {
		if samples += int64(len(pcm)); length(samples) > longest {
			return tooLong
		}
		stream.Feed(pcm)
		return ctx.Err()
	})
	if err != nil {
		return 0, nil, err
	}
	if err := stream.Flush(); err != nil {
		return 0, nil, serverFault(err.Error())
	}
	return length(samples), audio.Warnings(), nil
}
