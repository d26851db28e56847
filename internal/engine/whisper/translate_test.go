package whisper

import (
	"testing"

	"captions/internal/engine/model"
)

func TestWhichModelsTranslate(t *testing.T) {
	languages, tasks := map[string]int{"<|de|>": 1}, map[string]int{"translate": 2}
	for name, c := range map[string]struct {
		config
		want model.Skill
	}{
		"base":     {config{Width: 512, EncoderLayers: 6, DecoderLayers: 6, Languages: languages, Tasks: tasks}, model.Poorly},
		"small":    {config{Width: 768, EncoderLayers: 12, DecoderLayers: 12, Languages: languages, Tasks: tasks}, model.Well},
		"small.en": {config{Width: 768, EncoderLayers: 12, DecoderLayers: 12}, model.NotAtAll},
		"turbo": {
			config{Width: 1280, EncoderLayers: 32, DecoderLayers: 4, Languages: languages, Tasks: tasks}, model.NotAtAll,
		},
	} {
		if got := (&Model{config: &c.config}).Translates(); got != c.want {
			t.Errorf("%s has skill %d, want %d", name, got, c.want)
		}
	}
}
