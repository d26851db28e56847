package asrtest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"net/http"
	"strconv"
	"time"

	"captions/transport"
)

// messageLimit is the default of Python's websockets.
const messageLimit = 1 << 20

// A peer is the server's side of one connection.
type peer struct {
	Recognizer
	server  *Server
	request *http.Request
	conn    transport.Conn
	// writing is a lock that lets virtual time pass.
	writing chan struct{}
	results chan delayed
	gone    chan struct{}
	// idle, if set, closes a connection that sends nothing for that long.
	idle time.Duration
}

type delayed struct {
	due time.Time
	do  func()
}

func streaming(converse func(*peer)) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) {
		conn, err := transport.Accept(w, r, messageLimit)
		if err != nil {
			return
		}
		p := &peer{
			Recognizer: Recognizer{Rate: 16000}, server: s, request: r, conn: conn,
			writing: make(chan struct{}, 1), results: make(chan delayed, 1<<12), gone: make(chan struct{}),
		}
		defer conn.Close()
		defer close(p.gone)
		go p.deliver()
		converse(p)
		for range p.messages() { // until the client leaves
		}
	}
}

func (p *peer) deliver() {
	for {
		select {
		case next := <-p.results:
			select {
			case <-time.After(time.Until(next.due)):
				next.do()
			case <-p.gone:
			}
		case <-p.gone:
			return
		}
	}
}

func (p *peer) later(do func()) {
	select {
	case p.results <- delayed{time.Now().Add(p.server.options.TextDelay), do}:
	case <-p.gone:
	}
}

// answer sends a message at once.
func (p *peer) answer(format string, args ...any) {
	p.writing <- struct{}{}
	defer func() { <-p.writing }()
	_ = p.conn.Send(transport.Text(fmt.Sprintf(format, args...))) // the client may have left
}

// say sends a result, after the time that decoding takes.
func (p *peer) say(format string, args ...any) {
	messages := []string{fmt.Sprintf(format, args...)}
	p.later(func() {
		if tamper := p.server.options.Tamper; tamper != nil {
			messages = tamper(messages[0])
		}
		for _, m := range messages {
			p.answer("%s", m)
		}
	})
}

// leave says goodbye after the results.
func (p *peer) leave(code int, reason string) { p.later(func() { p.conn.Goodbye(code, reason) }) }

// require fails the test and closes the connection unless the client kept a rule.
func (p *peer) require(kept bool, rule string) bool {
	if !kept {
		p.server.t.Errorf("%s: the client broke the rule: %s", p.server.standIn.Name, rule)
		p.leave(transport.ClosePolicy, rule)
	}
	return kept
}

func (p *peer) messages() iter.Seq[transport.Message] {
	return func(yield func(transport.Message) bool) {
		for {
			limit := time.AfterFunc(cmp.Or(p.idle, math.MaxInt64), func() { p.leave(transport.CloseServerError, "idle") })
			m, err := p.conn.Receive()
			limit.Stop()
			if err != nil || !yield(m) {
				return
			}
		}
	}
}

// first decodes the client's first message, and reports whether there was one.
func first[T any](p *peer, into *T) bool {
	m, err := p.conn.Receive()
	return err == nil && read(p, m, into)
}

func read[T any](p *peer, m transport.Message, into *T) bool {
	return p.require(!m.Binary && json.Unmarshal(m.Data, into) == nil, "text is JSON of the documented shape")
}

// control returns a text message's type.
func (p *peer) control(m transport.Message) string {
	var message struct{ Type string }
	read(p, m, &message)
	return message.Type
}

func (p *peer) ownSilence(usual time.Duration) { p.Silence = cmp.Or(p.server.options.Silence, usual) }

func (p *peer) query(name string) string { return p.request.URL.Query().Get(name) }

func (p *peer) queryMillis(name string) time.Duration {
	ms, err := strconv.Atoi(p.query(name))
	p.require(err == nil && ms > 0, name+" is a positive integer")
	return time.Duration(ms) * time.Millisecond
}

func (p *peer) s16(data []byte) []float32 {
	p.require(len(data) > 0 && len(data)%2 == 0, "audio is whole 16-bit samples")
	return fromS16(data)
}

func fromS16(data []byte) []float32 {
	pcm := make([]float32, len(data)/2)
	for i := range pcm {
		pcm[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / 32768
	}
	return pcm
}

func (p *peer) f32(data []byte) []float32 {
	pcm := make([]float32, len(data)/4)
	valid := len(data)%4 == 0 && binary.Read(bytes.NewReader(data), binary.LittleEndian, pcm) == nil
	for _, sample := range pcm {
		valid = valid && sample >= -1 && sample <= 1
	}
	p.require(valid, "audio is 32-bit floats from -1 to 1")
	return pcm
}

func (p *peer) length(pcm []float32) time.Duration {
	return time.Duration(len(pcm)) * time.Second / time.Duration(p.Rate)
}
