package released_test

import (
	"archive/zip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"captions/experiments"
	"captions/ledger"
)

// storedArchive unpacks runs that the released binary made.
func storedArchive(t *testing.T) string {
	t.Helper()
	packed := must(zip.OpenReader("testdata/archive.zip"))
	defer packed.Close()
	dir := t.TempDir()
	if err := os.CopyFS(dir, packed); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestStoredRunsKeepTheirFigures(t *testing.T) {
	t.Parallel()
	archive := storedArchive(t)
	for name, id := range map[string]string{"demo": "5c6s2", "cut-connection": "c6pq2", "voice-turns": "hnnrg"} {
		t.Run(name, func(t *testing.T) {
			shown := output(t, "runs", "show", id, "--archive", archive, "--format", "json")
			// Advice may be corrected; TestAdviceKeepsItsFields holds its form.
			facts := without(jsonFacts("run", gjson.Parse(shown)), "run.summary.verdict", "run.summary.diagnoses")
			checkPins(t, "run-"+name, facts)
		})
	}
}

func TestAStoredExperimentKeepsItsFigures(t *testing.T) {
	t.Parallel()
	shown := output(t, "runs", "show", "last-experiment", "--archive", storedArchive(t), "--format", "json")
	checkPins(t, "experiment", without(jsonFacts("replay", gjson.Parse(shown)), "replay.experiments.0.notes"))
}

func TestAStoredRunIsListedAndExported(t *testing.T) {
	t.Parallel()
	archive := storedArchive(t)
	listed := output(t, "runs", "list", "--command", "demo", "--archive", archive, "--format", "json")
	facts := namesOnly(jsonFacts("list", gjson.Parse(listed)), "list.0.path")

	exported := output(t, "runs", "export", "5c6s2", "--archive", archive, "--format", "csv")
	rows := must(csv.NewReader(strings.NewReader(exported)).ReadAll())
	for i, row := range rows[1:] {
		for j, cell := range row {
			facts = append(facts, fmt.Sprintf("csv.%d.%s = %q", i, rows[0][j], cell))
		}
	}
	checkPins(t, "list-and-export", facts)
}

func TestAdviceKeepsItsFields(t *testing.T) {
	advice := struct {
		Verdict   ledger.Verdict
		Diagnosis ledger.Diagnosis
		Note      experiments.Note
	}{Verdict: ledger.Verdict{Setting: "model"}}
	facts := jsonFacts("advice", gjson.ParseBytes(must(json.Marshal(advice))))
	checkPins(t, "advice", namesOnly(facts, "advice"))
}

// apidiff lets the type of Fixture.Words change its name, since the released one was internal.
func TestAFixturesWordsKeepTheirFields(t *testing.T) {
	var fixture experiments.Fixture
	stored := `{"words":[{"Start":500000000,"End":900000000,"Text":"Yes."}]}`
	if err := json.Unmarshal([]byte(stored), &fixture); err != nil {
		t.Fatal(err)
	}
	word := fixture.Words[0]
	if word.Start != 500*time.Millisecond || word.End != 900*time.Millisecond || word.Text != "Yes." {
		t.Errorf("the word is %+v", word)
	}
	if written := gjson.GetBytes(must(json.Marshal(fixture)), "words.0.End").Raw; written != "900000000" {
		t.Errorf("its end is written as %q", written)
	}
}
