package whisper

import (
	"testing"

	"captions/internal/engine/model"
)

func TestWhichModelsTranslate(t *testing.T) {
	sized := func(width, encoder, decoder int) config {
		return config{
			Width: width, EncoderLayers: encoder, DecoderLayers: decoder,
			Languages: map[string]int{"<|de|>": 1}, Tasks: map[string]int{"translate": 2},
		}
	}
	for name, c := range map[string]struct {
		config
		want model.Skill
	}{
		"base":     {sized(512, 6, 6), model.Poorly},
		"small":    {sized(768, 12, 12), model.Well},
		"small.en": {config{Width: 768, EncoderLayers: 12, DecoderLayers: 12}, model.NotAtAll},
		"turbo":    {sized(1280, 32, 4), model.NotAtAll},
	} {
		if got := (&Model{config: &c.config}).Translates(); got != c.want {
			t.Errorf("%s has skill %d, want %d", name, got, c.want)
		}
	}
}
