//go:build !windows

package capture

func directSources() []Device { return pulseSources() }

func openDirect(cfg MicConfig, device Device) (*inputStream, error) { return openPulse(cfg, device) }
