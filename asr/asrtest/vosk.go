package asrtest

import (
	"slices"
	"time"

	"captions/transport"
)

const voskEOF = `{"eof" : 1}`

// vosk is the Python server. Both are as if started with VOSK_ALTERNATIVES=1.
func vosk(p *peer) {
	var hello struct {
		Config struct {
			Rate         int `json:"sample_rate"`
			Model        *string
			Alternatives *int `json:"max_alternatives"`
		}
	}
	if !first(p, &hello) || !p.require(hello.Config.Rate == 16000 && hello.Config.Model == nil, "config sets the rate, and no model") {
		return
	}
	v := voskPeer{p, hello.Config.Alternatives == nil || *hello.Config.Alternatives > 0}
	p.ownSilence(500 * time.Millisecond)
	for m := range p.messages() {
		switch text := string(m.Data); {
		case m.Binary:
			v.hear(m.Data)
		case text == `{"reset" : 1}`:
			v.final(p.Flush())
		case p.require(text == voskEOF, "controls match byte for byte"):
			v.final(p.Flush())
			p.leave(transport.CloseNormal, "")
			return
		}
	}
}

// voskCpp takes all but eof for audio. It compares that as a C string, in a buffer that still holds the last message.
func voskCpp(p *peer) {
	v, terminated := voskPeer{p, true}, true
	p.ownSilence(500 * time.Millisecond)
	for m := range p.messages() {
		if m.Binary {
			terminated = len(m.Data) > len(voskEOF) && m.Data[len(voskEOF)] == 0
			v.hear(m.Data)
		} else if p.require(string(m.Data) == voskEOF && terminated, "the only control is eof, after a zero byte") {
			v.final(p.Flush())
		}
	}
}

type voskPeer struct {
	*peer
	alternatives bool
}

func (v voskPeer) hear(audio []byte) {
	heard := v.Feed(v.s16(audio))
	if i := slices.IndexFunc(heard, func(h Hypothesis) bool { return h.Final }); i >= 0 {
		v.final(heard[i])
	} else {
		v.say(`{"partial" : %q}`, v.Current().Text())
	}
}

func (v voskPeer) final(h Hypothesis) {
	format := `{"result" : [%s], "text" : %q}`
	if v.alternatives {
		format = `{"alternatives" : [` + format + `]}`
	}
	v.say(format, timedWords(h.Words, "word"), h.Text())
}
