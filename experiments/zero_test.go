package experiments_test

import (
	"math"
	"testing"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/ledger"
)

func TestZeroValuesAnswerOrRefuse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, r := range []*experiments.Record{{}, {Fixtures: []experiments.Fixture{{}}, Sweeps: []experiments.Sweep{{}}}} {
		if r.Remaining() != 0 || r.TuneTime(0) <= 0 || experiments.Analyse(ledger.Archive{}, r).Planned != 0 {
			t.Errorf("%+v has work to do", r)
		}
	}
	budgets := []experiments.Budget{{}}
	for name, err := range map[string]error{
		"Runner":      new(experiments.Runner).Replay(t.Context()),
		"Tuner":       new(experiments.Tuner).Tune(t.Context()),
		"Save":        experiments.Store{}.Save(&experiments.Record{}),
		"Remove":      experiments.Store{}.Remove(&experiments.Record{}),
		"CheckRun":    experiments.CheckRun(budgets, &ledger.Run{}),
		"CheckResult": experiments.CheckResult(budgets, &experiments.Result{}),
	} {
		if err == nil {
			t.Errorf("%s succeeded with nothing", name)
		}
	}
	if before, _ := experiments.Compare(nil, nil); before[experiments.FinalLatency].P50 != nil {
		t.Error("no samples have a median")
	}
	if shift, interval := stats.Shift(nil, nil); !math.IsNaN(shift) || interval != nil || stats.MedianInterval(nil) != nil {
		t.Errorf("no samples shift by %v, within %v", shift, interval)
	}
}
