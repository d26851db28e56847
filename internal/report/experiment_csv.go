package report

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/plain"
	"captions/ledger"
)

// experimentCSV writes a row for each value. What was not observed is empty.
func experimentCSV(w io.Writer, result *experiments.Result) error {
	metrics := append([]string{experiments.FirstLatency, experiments.FinalLatency}, experiments.Parts...)
	if result.Command == experiments.TurnsCommand {
		metrics = ledger.TurnMetricNames()
	}
	header := []string{"experiment", "label", "setting", "value", "follows", "runs", "significant"}
	header = append(header, figureColumns(metrics)...)
	header = append(header, "error_rate", "error_unit", "flicker", "split_per_run", "joined_per_run",
		"cpu_per_audio_second", "word_emission.p50_ms", "word_emission.p95_ms")
	// These come last, so that no column moves for a reader that counts them.
	further := ledger.ReadingMetricNames()
	for _, metric := range ledger.Metrics {
		if metric.OfWord != nil {
			further = append(further, metric.Name)
		}
	}
	var translation []string
	translates := func(e experiments.Experiment) bool { return observed(&e, ledger.TranslationTranslate) }
	if slices.ContainsFunc(result.Experiments, translates) {
		translation = ledger.TranslationMetricNames()
	}
	rows := [][]string{slices.Concat(header, figureColumns(further), []string{"refused"}, figureColumns(translation))}
	for _, e := range result.Experiments {
		for _, arm := range e.Arms {
			var follows []string
			for _, name := range slices.Sorted(maps.Keys(arm.Follows)) {
				follows = append(follows, name+"="+arm.Follows[name])
			}
			row := []string{
				plain.Cell(result.ID), plain.Cell(result.Label), plain.Cell(e.Setting), plain.Cell(arm.Value),
				plain.Cell(strings.Join(follows, " ")),
				strconv.Itoa(len(arm.Samples)), strconv.FormatBool(arm.Significant),
			}
			for _, metric := range metrics {
				row = append(row, figureFields(arm.Metrics[metric])...)
			}
			p := arm.Price
			row = append(row, armField(p.ErrorRate), p.ErrorUnit, armField(p.Flicker), armField(p.Split),
				armField(p.Joined), armField(p.CPU), armField(p.Emission.P50), armField(p.Emission.P95))
			for _, metric := range further {
				row = append(row, figureFields(arm.Metrics[metric])...)
			}
			row = append(row, strconv.Itoa(arm.Refused))
			for _, metric := range translation {
				row = append(row, figureFields(arm.Metrics[metric])...)
			}
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func figureColumns(metrics []string) (columns []string) {
	for _, metric := range metrics {
		unit := "_ms"
		if metric == ledger.Erasure {
			unit = ""
		}
		for _, column := range []string{"p50", "low", "high", "p95", "change", "change_low", "change_high"} {
			columns = append(columns, metric+"."+column+unit)
		}
		columns = append(columns, metric+".p", metric+".verdict")
	}
	return columns
}

func figureFields(f experiments.Figure) []string {
	low, high := intervalFields(f.Interval)
	fields := []string{armField(f.P50), low, high, armField(f.P95)}
	if f.Change == nil {
		return append(fields, "", "", "", "", "")
	}
	low, high = intervalFields(f.Change.Interval)
	return append(fields, armField(&f.Change.Shift), low, high, strconv.FormatFloat(f.Change.P, 'g', 4, 64),
		string(f.Change.Verdict))
}

func intervalFields(interval *stats.Interval) (low, high string) {
	if interval == nil {
		return "", ""
	}
	return armField(&interval.Low), armField(&interval.High)
}

func armField[T ~float64](value *T) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*value), 'f', 4, 64)
}
