package capture

import (
	"os"
	"slices"
	"testing"

	"captions/internal/testmic"
)

func TestHeavyPluginsAreSkippedOnlyForALoneDefaultInput(t *testing.T) {
	testmic.Start(t).Setenv()
	const alsa = "pcm.default { type pulse }\npcm.lavrate { type pulse }\n"
	if err := os.WriteFile(os.Getenv("ALSA_CONFIG_PATH"), []byte(alsa), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, cfg := range []MicConfig{{}, {Device: "lavrate", Alone: true}, {Alone: true}} {
		source, err := OpenMicrophone(cfg)
		if err != nil {
			t.Fatal(err)
		}
		devices, err := Devices(nil)
		listed := slices.ContainsFunc(devices, func(d Device) bool { return d.Name == "lavrate" })
		if err != nil || listed != (i < 2) {
			t.Errorf("with %+v, devices = %+v, %v", cfg, devices, err)
		}
		if err := source.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
