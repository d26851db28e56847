package page

import (
	"fmt"
	"time"

	"captions/experiments"
	"captions/internal/report"
	"captions/ledger"
)

type tile struct{ Name, Figure, Unit, Detail string }

func waitTile(name string, d ledger.Distribution) tile {
	return tile{name, report.Millis(d.P50), "ms", fmt.Sprintf("p95 %s · n %d", report.Millis(d.P95), d.N)}
}

func wordTiles(s *ledger.Summary) []tile {
	if s.TimedWords == 0 {
		return nil
	}
	return []tile{
		waitTile("A word is shown after", s.Metrics[ledger.WordToShown]),
		waitTile("It is stable after", s.Metrics[ledger.WordToStable]),
		waitTile("It is final after", s.Metrics[ledger.WordToFinal]),
	}
}

func tiles(s *ledger.Summary) []tile {
	valid := fmt.Sprintf("%d valid, in %v of audio", s.Valid, s.Audio.Duration().Round(time.Second))
	return []tile{
		waitTile("Start of speech to first text", s.Metrics[experiments.FirstLatency]),
		waitTile("End of speech to final text", s.Metrics[experiments.FinalLatency]),
		waitTile("Lag", s.Lag),
		{"Utterances", fmt.Sprint(s.Utterances), "", valid},
	}
}
