package report

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/ledger"
)

// sweepOf returns a result in which every figure is large, and the second value has moved them all.
func sweepOf(label, value string) *experiments.Result {
	arms := []experiments.Arm{{Value: "20ms"}, {Value: value, Significant: true, Follows: map[string]string{"chunk": "250ms"}}}
	for i := range arms {
		figure := experiments.Figure{Distribution: ledger.Distribute([]ledger.Millis{1500}), Interval: &stats.Interval{Low: 1400, High: 1600}}
		if i > 0 {
			figure.Change = &stats.Change{Shift: -1200, Interval: &stats.Interval{Low: -1300, High: -1100}, Verdict: stats.Lower}
		}
		arms[i].Metrics = experiments.Figures{}
		for _, name := range experiments.MetricNames() {
			arms[i].Metrics[name] = figure
		}
		arms[i].Metrics[ledger.Erasure] = experiments.Figure{Distribution: ledger.Distribute([]ledger.Millis{1.5})}
	}
	return &experiments.Result{ID: "id", Label: label, Fixtures: []string{"a.wav"}, Experiments: []experiments.Experiment{{
		Setting: "endpoint-silence", Arms: arms,
		Waits: []string{experiments.FirstLatency, experiments.FinalLatency}, Judged: experiments.FinalLatency,
	}}}
}

func printExperiment(t *testing.T, result *experiments.Result, format string) string {
	t.Helper()
	var out strings.Builder
	if err := Experiment(&out, result, format, true); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestExperimentTableFitsItsWidth(t *testing.T) {
	out := printExperiment(t, sweepOf("", "wss://"+strings.Repeat("很long", 20)), "table")
	for line := range strings.Lines(out) {
		if uniseg.StringWidth(line) > Width {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, want := range []string{"1500 [1400, 1600]", "-1200 [-1300, -1100]", "█▒", "▒·", "·#", "chunk"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

func TestExperimentKeepsOutsideTextAsText(t *testing.T) {
	const hostile = "=1+1|<script>\x1b[2J"
	result := sweepOf(hostile, hostile)
	for _, format := range ExperimentFormats {
		out := printExperiment(t, result, format)
		if strings.Contains(out, "\x1b") || format == "markdown" && !strings.Contains(out, `| =1+1\|\<script\>`) {
			t.Errorf("%s:\n%s", format, out)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(printExperiment(t, result, "csv"))).ReadAll()
	if err != nil || len(rows) != 3 || rows[2][1][0] != '\'' || rows[2][3][0] != '\'' || rows[2][11] != "-1200.0000" {
		t.Errorf("error %v, rows %q", err, rows)
	}
}

func TestExperimentLeadsWithWords(t *testing.T) {
	result := sweepOf("", "250ms")
	order := regexp.MustCompile(`(?s)change in shown.*erasure.*uncaptioned.* 1\.5 -1\.2 .*change in final`)
	for _, details := range []bool{false, true} {
		var out strings.Builder
		err := Experiment(&out, result, "table", details)
		if err != nil || !order.MatchString(out.String()) || strings.Contains(out.String(), "next_pass") != details {
			t.Errorf("error %v, with details %v:\n%s", err, details, &out)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(printExperiment(t, result, "csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if i := slices.Index(rows[0], "erasure.p50"); i < 0 || rows[2][i] != "1.5000" {
		t.Errorf("erasure is at %d", i)
	}
	for _, column := range []string{"word_to_stable.decoding.change_ms", "longest_stall.change_ms"} {
		if i := slices.Index(rows[0], column); i < 0 || rows[2][i] != "-1200.0000" {
			t.Errorf("column %s is at %d", column, i)
		}
	}
}

func TestTuningPrintsOnlyAConfirmedWinner(t *testing.T) {
	result := sweepOf("", "tuned")
	result.Tuning = &experiments.Tuning{Winner: []experiments.Assignment{{Name: "blocksize", Value: "20ms"}, {Name: "threads", Value: "1"}}, Reason: "it lost words"}
	if out := printExperiment(t, result, "table"); strings.Contains(out, "--blocksize") || !strings.Contains(out, "Keep your settings: it lost words.") {
		t.Error(out)
	}
	result.Tuning.Confirmed = true
	if out := printExperiment(t, result, "table"); !strings.Contains(out, "--blocksize 20ms --threads 1") || !strings.Contains(out, "blocksize = \"20ms\"\n    threads = 1\n") {
		t.Error(out)
	}
}

func TestLongValuesAreFoldedWhole(t *testing.T) {
	a, b := "wss://"+strings.Repeat("x", 90)+"/one", "wss://"+strings.Repeat("x", 90)+"/two"
	var out strings.Builder
	if err := FoldedTable(&out, []string{"differs", "A", "B"}, [][]string{{"server", a, b}}, 3, 1, 2); err != nil {
		t.Fatal(err)
	}
	var columns [5]string
	for line := range strings.Lines(out.String()) {
		for i, cell := range strings.Split(line, "│") {
			columns[i] += strings.TrimSpace(cell)
		}
		if uniseg.StringWidth(line) > Width {
			t.Errorf("too wide: %s", line)
		}
	}
	if columns[2] != "A"+a || columns[3] != "B"+b {
		t.Errorf("a value was cut:\n%s", &out)
	}
}
