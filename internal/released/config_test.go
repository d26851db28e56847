package released_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"
)

const storedAddress = "127.0.0.1:1"

// storedConfig copies the stored config file into a folder of its own, with address as its servers' address.
func storedConfig(t *testing.T, address string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config.toml")
	text := strings.ReplaceAll(string(must(os.ReadFile("testdata/config.toml"))), storedAddress, address)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAStoredConfigGivesTheSameSettings(t *testing.T) {
	t.Parallel()
	config := storedConfig(t, storedAddress)
	cmd := command(t, "settings", "--config", config)
	cmd.Env = append(cmd.Env, "CAPTIONS_ARCHIVE=", "CAPTIONS_MAX_LAG=25s")
	var printed any
	must(toml.Decode(outputOf(t, cmd), &printed))
	facts := jsonFacts("settings", gjson.ParseBytes(must(json.Marshal(printed))))
	for i, fact := range facts {
		fact = strings.ReplaceAll(fact, `\\`, "/")
		facts[i] = strings.ReplaceAll(fact, filepath.ToSlash(filepath.Dir(config)), "FOLDER")
	}
	checkPins(t, "config-settings", facts)
}

func TestAStoredConfigGivesTheSameRun(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	config := storedConfig(t, server.address)
	archive := t.TempDir()
	cmd := command(t, "live", "--config", config, "--input", oneWord, "--duration", "2s", "--archive", archive)
	cmd.Env = append(cmd.Env, "STUDIO_KEY=secret")
	outputOf(t, cmd)

	shown := output(t, "runs", "show", "last", "--archive", archive, "--format", "json")
	facts := jsonFacts("header", gjson.Get(strings.ReplaceAll(shown, server.address, storedAddress), "header"))
	facts = namesOnly(facts, "header.id", "header.started", "header.build", "header.host")
	facts = namesOnly(facts, "header.settings.onnxruntime.requested")
	greeting := <-server.greetings
	facts = append(facts, jsonFacts("hello", greeting.hello)...)
	for _, name := range []string{"Authorization", "X-Room"} {
		facts = append(facts, name+" = "+greeting.header.Get(name))
	}
	checkPins(t, "config-run", facts)
}

func TestAStoredConfigsRulesFireAlike(t *testing.T) {
	t.Parallel()
	tried := output(t, "runs", "rules", "last-experiment", "--config", storedConfig(t, storedAddress),
		"--archive", storedArchive(t), "--format", "json")
	checkPins(t, "config-rules", without(jsonFacts("rules", gjson.Parse(tried)), "rules.suggestions"))
}
