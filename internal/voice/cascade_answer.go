package voice

import (
	"slices"
	"strings"
	"sync"
	"time"

	"captions/internal/finetime"
	"captions/internal/service"
	"captions/internal/voice/playback"
	"captions/internal/voice/reply"
	"captions/internal/voice/sentence"
	"captions/ledger"
)

// maxSentences is more than the longest answer that Chat accepts can hold.
const maxSentences = 32 << 10

// A cascadeAnswer is the chat and synthesis of one answer. It touches its turn only through update.
type cascadeAnswer struct {
	*cascade
	answer *answer
}

// ask answers what the open turn has heard.
func (p *cascade) ask() {
	messages := slices.Concat(p.history, []service.Message{{Role: "user", Content: p.turn.Heard}})
	if p.Session.Instructions != "" {
		messages = slices.Insert(messages, 0, service.Message{Role: "system", Content: p.Session.Instructions})
	}
	a, sentences := cascadeAnswer{p, p.beginAnswer()}, make(chan string, maxSentences)
	go a.chat(messages, sentences)
	go a.speakAll(sentences)
}

// update changes the turn, unless this answer has been given up.
func (a cascadeAnswer) update(change func(t *turn)) {
	a.post(a.answer.ctx, func() { change(a.openTurn()) })
}

// stampOnce keeps the first time that it is given.
func (a cascadeAnswer) stampOnce(stamp **ledger.Micros, at time.Time) {
	if *stamp == nil {
		*stamp = a.stamp(at)
	}
}

func (a cascadeAnswer) chat(messages []service.Message, sentences chan<- string) {
	defer close(sentences)
	var splitter sentence.Splitter
	pass := func(complete []string, at time.Time) {
		for _, text := range complete {
			a.update(func(t *turn) {
				a.stampOnce(&t.TextDone, at)
				t.Said = strings.TrimSpace(t.Said + " " + text)
			})
			select {
			case sentences <- text:
			case <-a.answer.ctx.Done():
			}
		}
	}
	_, failure := a.Cascade.Chat.Chat(a.answer.ctx, messages, func(token string) {
		at := finetime.Now()
		a.update(func(t *turn) { a.stampOnce(&t.UpstreamFirst, at) })
		pass(splitter.Push(token), at)
	})
	if failure != nil {
		a.update(func(*turn) { a.failTurn(failure) })
		return
	}
	pass(splitter.Flush(), finetime.Now())
}

// speakAll asks for the next sentence only while the buffer has room.
func (a cascadeAnswer) speakAll(sentences <-chan string) {
	var speaking sync.WaitGroup
	slots, number := make(chan struct{}, a.Cascade.Parallel), 0
	for text := range sentences {
		slots <- struct{}{}
		if a.answer.audio.Room(a.answer.ctx) != nil {
			return
		}
		piece := playback.Piece{Sentence: number}
		speaking.Go(func() {
			a.speak(text, piece)
			<-slots
		})
		number++
	}
	speaking.Wait()
	a.update(func(*turn) { a.completeAnswer() })
}

func (a cascadeAnswer) speak(text string, piece playback.Piece) {
	requested, first := finetime.Now(), piece.Sentence == 0
	if first {
		a.update(func(t *turn) { t.TTSRequest = a.stamp(requested) })
	}
	waitingSince := requested
	failure := a.Cascade.Synthesizer.Speak(a.answer.ctx, text, func(audio reply.Audio) error {
		a.update(func(t *turn) {
			if first {
				a.stampOnce(&t.TTSFirstPacket, audio.At)
			}
		})
		piece.PCM, piece.Rate, piece.Took = audio.PCM, audio.Rate, audio.At.Sub(waitingSince)
		err := a.answer.audio.Add(piece)
		piece.Part++
		waitingSince = finetime.Now()
		return err
	})
	piece.PCM, piece.Last, piece.Lost = nil, true, failure != nil
	_ = a.answer.audio.Add(piece) // it fails only where the last one did
	if failure == nil {
		return
	}
	a.update(func(t *turn) {
		// The other sentences are still spoken, but the turn's times would mislead.
		t.Error, t.Status = failure.Text, failure.Status
		if failure.Fatal {
			a.failTurn(failure)
		}
	})
}
