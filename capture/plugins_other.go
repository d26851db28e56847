//go:build !linux

package capture

func skipHeavyPlugins() {}
