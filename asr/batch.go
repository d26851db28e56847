package asr

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"captions/internal/audioapi"
	"captions/internal/realtimeapi"
	"captions/transport"
)

const batchRate = 16000

// OpenAIHTTP posts each utterance as a file, to /v1/audio/transcriptions or to whisper.cpp's /inference.
var OpenAIHTTP = Dialect{
	Name: "openai-http", Rate: batchRate, Basis: BasisReply, Batch: true, CanForce: true, Open: openBatch,
}

const (
	// preRoll is kept from before InUtterance. The detector takes half of it to be sure of speech.
	preRoll = 800 * time.Millisecond
	// longestClip fits Whisper's window. A longer utterance is cut at the quietest chunk within cutReach.
	longestClip = 28 * time.Second
	cutReach    = 3 * time.Second
	// maxPosts bounds the requests in flight; Force waits beyond it.
	maxPosts = 4
)

// batch is a Session over one request for each utterance.
type batch struct {
	session
	target  transport.Target
	client  *http.Client
	options Options
	hints   realtimeapi.Transcription
	// posts holds the requests in flight, in order.
	posts chan *post
	// textOnly is set once the server is known not to give word times.
	textOnly atomic.Bool
	// finish closes posts.
	finish func()

	// Only the sender uses these.
	clock
	held     []Audio
	heldFor  int64
	speech   bool
	finished bool
}

func openBatch(ctx context.Context, target transport.Target, options Options) (Session, error) {
	if target.URL == nil {
		return nil, &ServerError{Reason: "the dialect openai-http needs an http:// or https:// address"}
	}
	setKey(&target, "Bearer ", options.Key)
	setDefaults(&target, audioapi.TranscriptionsPath, nil)
	b := &batch{
		session: newSession(target, options), target: target, client: target.Client(), options: options,
		posts: make(chan *post, maxPosts-1), clock: clock{rate: batchRate},
	}
	b.finish = sync.OnceFunc(func() { close(b.posts) })
	timing, answer, err := b.connect(ctx)
	if err != nil {
		return nil, b.clean(err)
	}
	b.info.Timing = timing
	genuine := answer.Get("Openai-Version") != "" || strings.HasSuffix(target.URL.Hostname(), "api.openai.com")
	b.info.Model = options.Model
	if genuine {
		b.info.Model = cmp.Or(options.Model, realtimeapi.Transcriber)
	}
	// Imitations want a name that they know, and then use their own model, so that default is not recorded.
	b.hints = options.steer(cmp.Or(b.info.Model, "whisper-1"), b.isWhisperCpp(), &b.info)
	if b.isWhisperCpp() {
		b.hints.Model, b.info.Model = "", ""
	} else {
		b.info.Effective["model"] = b.info.Model
	}
	b.textOnly.Store(strings.HasPrefix(b.hints.Model, "gpt-")) // they refuse verbose_json
	go b.deliver()
	return b, nil
}

func (b *batch) isWhisperCpp() bool { return strings.HasSuffix(b.target.URL.Path, "/inference") }

func (b *batch) Close() { b.fail(nil) }

func (b *batch) Send(a Audio) error {
	a.PCM = slices.Clone(a.PCM)
	b.advance(a)
	b.held, b.heldFor = append(b.held, a), b.heldFor+int64(len(a.PCM))
	b.speech = b.speech || a.InUtterance
	keep := int64(b.samples(preRoll))
	for !b.speech && b.heldFor-int64(len(b.held[0].PCM)) >= keep {
		b.held, b.heldFor = b.held[1:], b.heldFor-int64(len(b.held[0].PCM))
	}
	if b.duration(b.heldFor) >= longestClip {
		return b.submit(b.quietest()+1, reasonLength)
	}
	return b.Err()
}

// quietest returns the index of the quietest of the latest chunks.
func (b *batch) quietest() int {
	best, least := len(b.held)-1, float32(2)
	for i, reach := best, b.samples(cutReach); i >= 0 && reach > 0; i-- {
		var peak float32
		for _, sample := range b.held[i].PCM {
			peak = max(peak, sample, -sample)
		}
		reach -= len(b.held[i].PCM)
		if peak < least {
			best, least = i, peak
		}
	}
	return best
}

func (b *batch) Force() error { return b.submit(len(b.held), "") }

func (b *batch) End() error {
	err := b.submit(len(b.held), reasonFlush)
	b.finished = true
	b.finish()
	return err
}

// submit starts a request for the first chunks held, if there was speech.
func (b *batch) submit(chunks int, reason string) error {
	if !b.speech || chunks == 0 || b.finished {
		return b.Err()
	}
	p := &post{chunk: b.held[len(b.held)-1].Chunk, done: make(chan struct{})}
	var pcm []float32
	for _, a := range b.held[:chunks] {
		pcm = append(pcm, a.PCM...)
	}
	start, now := b.given-b.heldFor, b.Position()
	p.result = Result{
		Final: true, Reason: reason, Consumed: &now, Endpoint: &now,
		Start: new(b.duration(start)), End: new(b.duration(start + int64(len(pcm)))),
	}
	b.held, b.heldFor = slices.Clone(b.held[chunks:]), b.heldFor-int64(len(pcm))
	b.speech = reason == reasonLength
	select {
	case b.posts <- p:
		go func() {
			p.err = b.transcribe(p, pcm)
			close(p.done)
		}()
	case <-b.over.Done():
	}
	return b.Err()
}

// deliver gives the answers in the order of their utterances.
func (b *batch) deliver() {
	defer close(b.events)
	defer b.client.CloseIdleConnections()
	for utterance := 0; ; utterance++ {
		var p *post
		select {
		case p = <-b.posts:
		case <-b.over.Done():
			return
		}
		if p == nil {
			b.fail(ErrDone)
			return
		}
		<-p.done
		if p.err != nil {
			b.fail(p.err)
			return
		}
		p.result.Utterance = utterance
		for _, e := range []Event{
			{Kind: Ack, At: p.firstByte, Chunk: p.chunk},
			{Kind: Message, At: p.firstByte, Raw: p.raw},
			{Kind: Text, At: p.lastByte, Result: plausible(p.result)},
		} {
			select {
			case b.events <- e:
			case <-b.over.Done():
				return
			}
		}
	}
}
