package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A checkpoint's weights are in WeightsFile, or else in the shards that ShardIndex lists.
const (
	WeightsFile = "model.safetensors"
	ShardIndex  = WeightsFile + ".index.json"
)

// WeightFiles names the files in a checkpoint's folder that should hold its weights.
func WeightFiles(dir string) ([]string, error) {
	path := filepath.Join(dir, ShardIndex)
	data, err := os.ReadFile(path)
	if _, whole := os.Stat(filepath.Join(dir, WeightsFile)); whole == nil || errors.Is(err, fs.ErrNotExist) {
		return []string{WeightsFile}, nil
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err == nil {
		err = json.Unmarshal(data, &index)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	files := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	// The names come from whoever published the model, and are written to.
	elsewhere := func(name string) bool {
		return !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) || filepath.Ext(name) != ".safetensors"
	}
	if len(files) == 0 || slices.ContainsFunc(files, elsewhere) {
		return nil, fmt.Errorf("%s must have a weight_map that names safetensors files beside it", path)
	}
	return files, nil
}
