// Package whisper runs a Whisper checkpoint on windows of any length.
//
// Prepare turns the publisher's safetensors into two ONNX graphs with 8-bit
// weights; Open loads them.
package whisper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// config is what matters of config.json and generation_config.json.
type config struct {
	Type            string `json:"model_type"`
	Width           int    `json:"d_model"`
	MelBins         int    `json:"num_mel_bins"`
	Vocabulary      int    `json:"vocab_size"`
	EncoderLayers   int    `json:"encoder_layers"`
	EncoderHeads    int    `json:"encoder_attention_heads"`
	EncoderHidden   int    `json:"encoder_ffn_dim"`
	DecoderLayers   int    `json:"decoder_layers"`
	DecoderHeads    int    `json:"decoder_attention_heads"`
	DecoderHidden   int    `json:"decoder_ffn_dim"`
	SourcePositions int    `json:"max_source_positions"`
	TargetPositions int    `json:"max_target_positions"`

	Start        int            `json:"decoder_start_token_id"`
	End          int            `json:"eos_token_id"` // text tokens come before it, special ones after
	NoTimestamps int            `json:"no_timestamps_token_id"`
	Languages    map[string]int `json:"lang_to_id"` // empty in English-only checkpoints
	Tasks        map[string]int `json:"task_to_id"`
	Suppressed   []int          `json:"suppress_tokens"`
	// AlignmentHeads are the (layer, head) pairs whose cross-attention follows the speech.
	AlignmentHeads [][2]int `json:"alignment_heads"`
}

// Every Whisper vocabulary has these two just before <|notimestamps|>.
func (c *config) noSpeech() int    { return c.NoTimestamps - 1 }
func (c *config) startOfPrev() int { return c.NoTimestamps - 2 }

func readJSON(dir, name string, into any) error {
	path := filepath.Join(dir, name)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Check says why a folder's configuration is not that of a usable Whisper model.
func Check(dir string) error {
	_, err := readConfig(dir)
	return err
}

func readConfig(dir string) (*config, error) {
	c := new(config)
	if err := readJSON(dir, "config.json", c); err != nil {
		return nil, err
	}
	if c.Type != "whisper" {
		return nil, fmt.Errorf("its config.json describes a %q model, not Whisper", c.Type)
	}
	if err := readJSON(dir, "generation_config.json", c); err != nil {
		return nil, err
	}
	if min(c.Width, c.MelBins, c.EncoderLayers, c.EncoderHeads, c.EncoderHidden,
		c.DecoderLayers, c.DecoderHeads, c.DecoderHidden, c.TargetPositions) <= 0 || c.SourcePositions <= padFrames+rememberedFrames {
		return nil, errors.New("its config.json lacks one of the model's sizes")
	}
	if c.End <= 0 || c.Start <= c.End || c.NoTimestamps <= c.Start || c.NoTimestamps >= c.Vocabulary {
		return nil, errors.New("its generation_config.json lacks Whisper's special tokens (copy that file from the checkpoint it was trained from)")
	}
	c.Suppressed = slices.DeleteFunc(c.Suppressed, func(id int) bool { return id < 0 || id >= c.End })
	c.AlignmentHeads = slices.DeleteFunc(c.AlignmentHeads, func(h [2]int) bool {
		return h[0] >= c.DecoderLayers || h[1] >= c.DecoderHeads
	})
	if len(c.AlignmentHeads) == 0 { // Whisper's own default: the upper half of the decoder
		for layer := c.DecoderLayers / 2; layer < c.DecoderLayers; layer++ {
			for head := range c.DecoderHeads {
				c.AlignmentHeads = append(c.AlignmentHeads, [2]int{layer, head})
			}
		}
	}
	return c, nil
}
