package whisper

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"captions/internal/engine/model"
	"captions/internal/engine/onnx"
)

// A Model is a loaded checkpoint. Several goroutines may transcribe at once.
type Model struct {
	*config
	weights          *weights // for token embeddings, of which a pass needs a few rows
	tokenizer        *tokenizer
	encoder, decoder *onnx.Session
	rushedEncoder    *onnx.Session // nil unless it has more threads

	mu   sync.Mutex
	idle []*network
}

// Kind offers Whisper to the engine.
var Kind = model.Kind{Languages: languages, Format: Format(), Check: Check, Prepare: Prepare, Open: Open}

var languages = strings.Fields(`af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu
	ha haw he hi hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc
	pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh`)

// Open loads a checkpoint and its graphs. ONNX Runtime fixes threads on loading, so more for
// a rushed pass cost a copy of the encoder. The decoder's steps are too small to gain much.
func Open(checkpoint, graphs string, threads model.Threads) (model.Model, error) {
	c, err := readConfig(checkpoint)
	if err != nil {
		return nil, err
	}
	m := &Model{config: c}
	if m.weights, err = openWeights(checkpoint); err != nil {
		return nil, err
	}
	openEncoder := func(threads int) (*onnx.Session, error) {
		return onnx.Open(filepath.Join(graphs, encoderFile),
			in("mel", "positions", "bias"), c.perLayer("audio_key", "audio_value"), threads)
	}
	var errs [4]error
	var wg sync.WaitGroup
	wg.Go(func() {
		m.decoder, errs[0] = onnx.Open(filepath.Join(graphs, decoderFile),
			append(in("embedded", "positions", "mask", "rows", "bias"),
				c.perLayer("audio_key", "audio_value", "past_key", "past_value")...),
			append(in("logits", "hidden", "shift"), c.perLayer("key", "value", "query")...), threads.Usual)
	})
	m.encoder, errs[1] = openEncoder(threads.Usual)
	if threads.Rushed > threads.Usual {
		m.rushedEncoder, errs[2] = openEncoder(threads.Rushed)
	}
	m.tokenizer, errs[3] = readTokenizer(checkpoint, c.End)
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Multilingual is false for a checkpoint that knows only English.
func (m *Model) Multilingual() bool { return len(m.Languages) > 0 }

// Speaks reports whether the checkpoint has the language with this code.
func (m *Model) Speaks(code string) bool {
	_, known := m.Languages["<|"+code+"|>"]
	return known || code == "en"
}

// Translates goes by the model's sizes, as no configuration tells. Turbo and the distilled models,
// whose decoders were cut down, were retrained on transcripts alone.
func (m *Model) Translates() model.Skill {
	const smallWidth = 768
	switch _, hasTask := m.Tasks["translate"]; {
	case !hasTask || !m.Multilingual() || m.DecoderLayers < m.EncoderLayers:
		return model.NotAtAll
	case m.Width < smallWidth:
		return model.Poorly
	}
	return model.Well
}

// SharesTokens reports whether one model's words can be given to the other.
func (m *Model) SharesTokens(other model.Model) bool {
	whisper, ok := other.(*Model)
	return ok && slices.Equal(m.tokenizer.pieces, whisper.tokenizer.pieces)
}

// Close frees the model. No transcription may be in progress.
func (m *Model) Close() error {
	err := m.weights.close()
	for _, session := range []*onnx.Session{m.encoder, m.decoder, m.rushedEncoder} {
		if session != nil {
			err = errors.Join(err, session.Close())
		}
	}
	return err
}

// borrow returns working memory; there is only as much as passes run at once.
func (m *Model) borrow() *network {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.idle) == 0 {
		return newNetwork(m)
	}
	n := m.idle[len(m.idle)-1]
	m.idle = m.idle[:len(m.idle)-1]
	return n
}

func (m *Model) giveBack(n *network) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.idle = append(m.idle, n)
}
