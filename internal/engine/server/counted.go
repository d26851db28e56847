package server

import (
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/internal/engine"
)

// A countedStream reports to the server's metrics, admission and drain.
type countedStream struct {
	Stream
	client *Client
	// live is false for a file, whose waits say nothing of the server.
	live bool
	// fed and oldUntil are positions. sampled is the position at which the lag was last taken.
	fed, oldUntil, sampled atomic.Int64
}

func (s *countedStream) KeepUntil(position time.Duration) {
	s.oldUntil.Store(int64(position))
	s.Stream.KeepUntil(position)
}

// resume is for a stream that can use what came before it; see engine.Stream.Resume.
func (s *countedStream) resume(earlier asr.Earlier) {
	if able, ok := s.Stream.(interface{ Resume(asr.Earlier) }); ok {
		able.Resume(earlier)
	}
}

func (s *countedStream) Feed(pcm []float32) {
	s.Stream.Feed(pcm)
	server, audio := s.client.server, length(len(pcm))
	s.client.audio.Add(int64(audio))
	server.metrics.audio.Add(int64(audio))
	fed := s.fed.Add(int64(audio))
	if fed-s.sampled.Load() < int64(statusPeriod) || !s.paced() {
		return
	}
	s.sampled.Store(fed)
	lag := s.Lag()
	server.metrics.observeLag(lag)
	server.places.noteLag(lag)
}

// paced reports whether the stream's lag is the server's doing. It is not while old audio
// comes in a burst, nor for a client that may send faster than it is served.
func (s *countedStream) paced() bool {
	return s.live && !s.Config().Wait && s.fed.Load() > s.oldUntil.Load()
}

func (s *countedStream) countResult(r asr.Result) {
	if s.live {
		s.client.server.metrics.observeResult(r)
	}
	if r.Final {
		s.client.noteFinal(r.Reason == engine.ReasonLength)
	}
}

func (s *countedStream) countNote(n asr.Note) {
	if n.Kind == asr.NoteDropped || n.Kind == asr.NoteError {
		s.client.dropped.Add(int64(n.End - n.Start))
		s.client.server.metrics.dropped.Add(int64(n.End - n.Start))
	}
}
