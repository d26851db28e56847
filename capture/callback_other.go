//go:build !linux

package capture

import "github.com/gordonklaus/portaudio"

// openCallback opens an input stream that fills r.
func openCallback(params portaudio.StreamParameters, r *ring) (stream, error) {
	return portaudio.OpenStream(params, r.push)
}
