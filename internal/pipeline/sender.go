package pipeline

import (
	"context"
	"errors"
	"io"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/finetime"
	"captions/ledger"
)

// A sender feeds one session from the backlog, and remembers how that session's
// positions, which start at 0 and know no gaps, lie in the source's audio.
type sender struct {
	server   *Server
	session  asr.Session
	backlog  *backlog
	recorder *ledger.Recorder
	// stop closes the session, and returns when nothing more will be taken from the backlog.
	stop func()

	// unanswered holds chunks that have no receipt yet.
	unanswered []item
	acked      atomic.Int64
	receipt    chan struct{}
	// ended is set when the session has been told that no more audio comes, and paused if a pause is why.
	ended, paused atomic.Bool

	mu sync.Mutex
	// sent is the audio given to the session; jumps maps it to the source.
	sent   time.Duration
	jumps  []jump
	forced []forced
}

type jump struct{ session, source time.Duration }

// forced is an endpoint of the client's.
type forced struct {
	pos    time.Duration
	reason string
}

// startSender forces a final at the position cut, unless that is 0.
func startSender(server *Server, session asr.Session, b *backlog, recorder *ledger.Recorder, cut time.Duration) *sender {
	s := &sender{server: server, session: session, backlog: b, recorder: recorder, receipt: make(chan struct{}, 1)}
	s.acked.Store(-1)
	ctx, cancel := context.WithCancel(context.Background())
	var sending sync.WaitGroup
	sending.Go(func() { s.run(ctx, cut) })
	s.stop = func() {
		session.Close()
		cancel()
		sending.Wait()
	}
	return s
}

// run sends until the input ends or a send fails. The session's reader reports why.
func (s *sender) run(ctx context.Context, cut time.Duration) {
	resample := func(pcm []float32) []float32 { return pcm }
	if rate := s.server.Dialect.Rate; rate != capture.Rate {
		resample = capture.NewResampler(capture.Rate, rate).Process
	}
	for reached := time.Duration(0); ; {
		s.awaitReceipts(ctx)
		it, err := s.backlog.take(ctx, reached)
		reached = it.end()
		if errors.Is(err, io.EOF) || errors.Is(err, errPaused) {
			s.paused.Store(errors.Is(err, errPaused))
			s.ended.Store(true)
			_ = s.session.End()
		}
		if err == nil && it.Pos < cut && cut < it.end() {
			var head item
			head, it = it.split(cut)
			err = s.send(head, resample(head.PCM), true)
		}
		if err != nil || s.send(it, resample(it.PCM), it.endpoint != "" && s.server.Options.ClientEndpoint) != nil {
			return
		}
	}
}

func (s *sender) send(it item, pcm []float32, force bool) error {
	s.mu.Lock()
	if len(s.jumps) == 0 || s.inSource(s.sent, true) != it.Pos {
		s.jumps = append(s.jumps, jump{s.sent, it.Pos})
	}
	s.sent += it.Length
	if force {
		s.forced = append(s.forced[max(0, len(s.forced)-maxSpans):], forced{it.end(), it.endpoint})
	}
	s.mu.Unlock()

	start := finetime.Now()
	err := s.session.Send(asr.Audio{Chunk: it.Seq, PCM: pcm, InUtterance: it.inUtterance})
	if err == nil && force {
		err = s.session.Force()
	}
	if err != nil {
		return err
	}
	s.recorder.Send(it.Seq, start, finetime.Now())
	if s.server.Dialect.Basis == asr.BasisAck {
		s.unanswered = append(s.unanswered, it)
	}
	return nil
}

// awaitReceipts keeps socket buffers from becoming a queue without a limit.
func (s *sender) awaitReceipts(ctx context.Context) {
	for ctx.Err() == nil {
		for len(s.unanswered) > 0 && int64(s.unanswered[0].Seq) <= s.acked.Load() {
			s.unanswered = s.unanswered[1:]
		}
		var waiting time.Duration
		for _, it := range s.unanswered {
			waiting += it.Length
		}
		if waiting <= s.backlog.maxLag {
			return
		}
		select {
		case <-s.receipt:
		case <-ctx.Done():
		}
	}
}

func (s *sender) acknowledge(chunk int) {
	s.acked.Store(max(s.acked.Load(), int64(chunk)))
	select {
	case s.receipt <- struct{}{}:
	default:
	}
}

// position returns how much audio the session has been given.
func (s *sender) position() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

// inSource converts a session's position. At a gap, an end belongs before it and a start after.
func (s *sender) inSource(pos time.Duration, isEnd bool) time.Duration {
	if len(s.jumps) == 0 {
		return 0
	}
	pos = max(0, min(pos, s.sent))
	i := sort.Search(len(s.jumps), func(i int) bool {
		return s.jumps[i].session > pos || isEnd && s.jumps[i].session == pos
	})
	j := s.jumps[max(i-1, 0)]
	return j.source + pos - j.session
}

// locate converts the bounds of some audio.
func (s *sender) locate(start, end time.Duration) (from, to time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inSource(start, false), s.inSource(end, true)
}

// place moves a result onto the source's clock, and says what ended it where
// the client knows better. It also returns the end of the audio sent.
func (s *sender) place(r asr.Result) (asr.Result, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pos := range []**time.Duration{&r.Start, &r.End, &r.Consumed, &r.Endpoint} {
		if *pos != nil {
			*pos = new(s.inSource(**pos, pos != &r.Start))
		}
	}
	r.Detail = r.Moved(func(pos ledger.Micros, isEnd bool) ledger.Micros {
		return ledger.ToMicros(s.inSource(pos.Duration(), isEnd))
	})
	if r.Final {
		s.credit(&r)
	}
	return r, s.inSource(s.sent, true)
}

// credit finds the client's endpoint that caused a final, if one did.
func (s *sender) credit(r *asr.Result) {
	if len(s.forced) == 0 || r.Reason == ledger.EndedByLength {
		return
	}
	// A forced endpoint may get no answer, so without a position the latest is the best guess.
	i := len(s.forced) - 1
	if r.Endpoint != nil || r.End != nil {
		pos := r.Endpoint
		if pos == nil {
			pos = r.End
		}
		i = sort.Search(len(s.forced), func(i int) bool { return s.forced[i].pos >= *pos-time.Millisecond })
	}
	// A resampler on the way holds back a few milliseconds.
	if i == len(s.forced) || r.Endpoint != nil && s.forced[i].pos > *r.Endpoint+10*time.Millisecond {
		return
	}
	cause := s.forced[i]
	r.Endpoint, r.Reason = &cause.pos, cause.reason
	s.forced = s.forced[i+1:]
}
