package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const config = `blocksize = 480
endpoint-silence = "300ms"
vad-threshold = 0.25
language = "de"
header = ["X-Team: secret-a", "X-Other: b"]

[servers.eu]
url = "wss://eu.example.org/asr?token=secret-b"
region = "eu-west"
key-file = "keys/eu"
endpoint-silence = "700ms"

[servers.us]
url = "ws://us.example.org"
dialect = "vosk"
region = "us-east"

[[rules]]
metric = "speech_end_to_final"
over = "1.5s"
share = 0.6
last = 5
`

func load(t *testing.T, dir, text string) (Set, error) {
	t.Helper()
	path := filepath.Join(dir, "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, dir, text string) Set {
	t.Helper()
	s, err := load(t, dir, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func with(t *testing.T, s Set, pairs ...string) Set {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		var err error
		if s, err = s.With(pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestPresetFillsInOnlyWhatTheUserLeft(t *testing.T) {
	for pairs, want := range map[string]string{
		"preset accurate": "small", "preset accurate preset balanced": "base", "preset Fast": "tiny",
		"model base preset accurate": "base", "preset accurate model tiny": "tiny",
	} {
		s := with(t, Default(), strings.Fields(pairs)...)
		if s.Model != want || s.Text("model") != want || s.Given("model") != strings.Contains(pairs, "model") {
			t.Errorf("%s: model %s, given %v; want %s", pairs, s.Model, s.Given("model"), want)
		}
	}
	if fallback, err := with(t, Default(), "preset", "fast", "model", "nova-3").Only(Builtin); err != nil || fallback.Model != "tiny" {
		t.Errorf("the fallback has model %s, %v", fallback.Model, err)
	}
}

func TestAPresetsPartialModelGoesOnlyWithItsModel(t *testing.T) {
	for pairs, want := range map[string]string{
		"preset accurate": "base", "preset accurate preset fast": "", "preset accurate partial-model Same": "",
		"preset accurate model tiny": "", "model tiny preset accurate": "", "partial-model tiny preset accurate model small": "tiny",
	} {
		if got := with(t, Default(), strings.Fields(pairs)...).PartialModel; got != want {
			t.Errorf("%s: partial model %q, want %q", pairs, got, want)
		}
	}
	if fallback, err := with(t, Default(), "preset", "accurate", "model", "nova-3").Only(Builtin); err != nil || fallback.PartialModel != "base" {
		t.Errorf("the fallback has partial model %q, %v", fallback.PartialModel, err)
	}
}

func TestAutomaticEndpointKeepsADurationForOtherServers(t *testing.T) {
	fixed := with(t, Default(), "endpoint-silence", "1s")
	auto := with(t, fixed, "endpoint-silence", "Auto")
	if fixed.EndpointAuto || !auto.EndpointAuto || auto.EndpointSilence != 500*ms || auto.Text("endpoint-silence") != "auto" {
		t.Errorf("fixed = %+v\nauto = %+v", fixed.Values, auto.Values)
	}
}

func TestEverySweepValueIsValidAndCanonical(t *testing.T) {
	for _, setting := range Table {
		for _, value := range append(Default().Sweep(setting), setting.Default) {
			if got := with(t, Default(), setting.Name, value).Text(setting.Name); got != value {
				t.Errorf("%s: %q is spelt %q", setting.Name, value, got)
			}
		}
	}
}

func TestFlagsOverEnvironmentOverFile(t *testing.T) {
	t.Setenv("CAPTIONS_LANGUAGE", "fr")
	t.Setenv("CAPTIONS_BLOCKSIZE", "40ms")
	s := with(t, mustLoad(t, t.TempDir(), config), "blocksize", "1024", "tls", "true")
	if s.Blocksize.Frames != 1024 || s.Blocksize.Duration != 0 || s.Language != "fr" || s.EndpointSilence != 300*ms || !s.TLS {
		t.Errorf("%+v", s.Values)
	}
	if s.VADThreshold != 0.25 || s.HTTPHeader().Get("X-Other") != "b" || s.Rules[0].Over != 1500*ms || s.Given("chunk") {
		t.Errorf("%+v", s)
	}
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	want := mustLoad(t, dir, config)
	for name, text := range map[string]string{
		"CRLF":     strings.ReplaceAll(config, "\n", "\r\n"),
		"BOM":      "\ufeff" + config,
		"spelling": strings.NewReplacer("endpoint-silence", "Endpoint_Silence", "300ms", "0.3 S", `"vosk"`, `"Vosk"`, "servers.eu", "Servers.EU", "servers.us", "Servers.us").Replace(config),
	} {
		if got := mustLoad(t, dir, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestBadConfigNamesCauseAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"blocksise = 320":                                 "did you mean blocksize?",
		"endpoint-silence = 500":                          "write 500ms or 500s",
		"endpoint-silence = 500ms":                        "line 1",
		"chunk = \"1h\"":                                  "out of range; give 1ms to 5s",
		"transport = \"htp\"":                             "did you mean http?",
		"model = [\"a\"]":                                 "takes a single value",
		"[audio]\nchunk = \"20ms\"":                       "no table [audio]",
		"max_lag = \"1s\"\nmax-lag = \"2s\"":              "set twice",
		"[servers.a]\ndialect = \"vosk\"":                 "has no address",
		"[servers.a]\nurl = \"ws://a\"\nchunk = \"0\"":    "move it above the first table",
		"[[rules]]\nmetrik = \"x\"":                       "did you mean metric?",
		"[[rules]]\nmetric = \"first_to_finl\"":           "did you mean first_to_final?",
		"[[rules]]\nmetric = \"final.total\"\nover = 800": "duration with its unit",
	} {
		if _, err := load(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNamedServers(t *testing.T) {
	dir := t.TempDir()
	file := mustLoad(t, dir, config)
	eu, name, err := with(t, file, "region", "EU-west").Primary()
	if err != nil || name != "eu" || eu.EndpointSilence != 700*ms || eu.KeyFile != filepath.Join(dir, "keys", "eu") {
		t.Errorf("%s: %+v, %v", name, eu.Values, err)
	}
	if flagged, _, _ := with(t, file, "server", "eu", "endpoint-silence", "1s").Primary(); flagged.EndpointSilence != time.Second {
		t.Errorf("a server's own setting beat a flag: %v", flagged.EndpointSilence)
	}
	if _, _, err := with(t, file, "region", "eu-wst").Primary(); err == nil || !strings.Contains(err.Error(), "did you mean eu-west?") {
		t.Error(err)
	}
	if labelled, name, err := with(t, file, "server", "ws://lab", "region", "here").Primary(); err != nil || name != "ws://lab" || labelled.Region != "here" {
		t.Errorf("as a label: %s, %v", name, err)
	}
	region, _ := Find("region")
	if got := file.Sweep(region); !slices.Equal(got, []string{"eu-west", "us-east"}) {
		t.Errorf("--vary region tries %v", got)
	}
}

func TestFallbackInheritsNoCredentials(t *testing.T) {
	s := with(t, mustLoad(t, t.TempDir(), config), "key-env", "MY_KEY", "model", "nova-3", "fallback", "us")
	other, err := s.ForFallback()
	if err == nil {
		other, _, err = other.Primary()
	}
	if err != nil || other.Header != "" || other.KeyEnv != "" || other.Given("model") || other.Dialect != "vosk" || other.Language != "de" {
		t.Errorf("%+v, %v", other.Values, err)
	}
}

func TestKeysAreNeverShown(t *testing.T) {
	s := with(t, mustLoad(t, t.TempDir(), config), "server", "wss://me:secret-c@host/?api_key=secret-d&model=x", "fallback", "relay --key secret-e")
	shown := s.TOML(Names()...)
	for _, pair := range [][2]string{{"header", "Bearer secret-f"}, {"key-env", "sk-secret-g"}} {
		_, err := s.With(pair[0], pair[1])
		shown += err.Error()
	}
	if strings.Contains(shown, "secret") || !strings.Contains(shown, "model=x") {
		t.Error(shown)
	}
}

func TestProfileGivesWayToAFigure(t *testing.T) {
	if link := with(t, Default(), "net-profile", "weak", "net-rate", "1.5 Mbit/s").Link(7); link.Delay != 200*ms || link.Rate != 1_500_000 || link.Seed != 7 {
		t.Errorf("%+v", link)
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../docs/settings.md")
	if err != nil || !strings.HasSuffix(strings.ReplaceAll(string(page), "\r", ""), Reference()) {
		t.Errorf("docs/settings.md is out of date (%v); run `make docs`", err)
	}
}

func TestZeroSetIsTheDefaults(t *testing.T) {
	checked, err := Set{}.Checked()
	if err != nil || checked.Values != Default().Values {
		t.Errorf("%+v, %v", checked.Values, err)
	}
	changed := with(t, Set{}, "preset", "accurate", "blocksize", "0", "endpoint-silence", "300ms", "prebuffer", "narration")
	if checked, err := changed.Checked(); err != nil || checked.Model != "small" || checked.Columns != 42 {
		t.Errorf("%+v, %v", checked.Values, err)
	}
}

func TestAutoStandsForItsPick(t *testing.T) {
	if set := Default(); set.Model != "base" || !set.AwaitsPick() || with(t, set, "model", "tiny").AwaitsPick() {
		t.Errorf("before a pick: %+v", set.Values)
	}
	picked := Default().WithPick(PresetAccurate)
	if _, err := picked.Checked(); err != nil || picked.Model != "small" || picked.PartialModel != "base" ||
		picked.Text("preset") != PresetAuto || picked.Given("preset") || picked.Given("model") || picked.AwaitsPick() {
		t.Errorf("after a pick: %+v, %v", picked.Values, err)
	}
	if fallback, err := with(t, picked, "model", "nova-3").Only(Builtin); err != nil || fallback.Model != "small" {
		t.Errorf("the fallback has %s, %v", fallback.Model, err)
	}
	preset, _ := Find("preset")
	if got := strings.Join(picked.Sweep(preset), " "); got != "accurate fast balanced" || with(t, picked, "preset", "fast").Model != "tiny" {
		t.Errorf("a sweep tries %s", got)
	}
}
