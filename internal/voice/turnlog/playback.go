package turnlog

import (
	"github.com/aclements/go-moremath/stats"

	"captions/ledger"
)

// trendTurns is the fewest turns that a line is fitted through.
const trendTurns = 6

// Playback holds the figures of synthesis and playback. Trends are least-squares
// slopes over the warm turns, per minute of the run.
type Playback struct {
	ledger.Faults
	MeanLag  *ledger.Millis `json:"scheduling_lag_mean_ms"`
	MaxLag   *ledger.Millis `json:"scheduling_lag_max_ms"`
	LagTrend *float64       `json:"scheduling_lag_trend_ms_per_min"`

	// RealTimeFactor is the time that chunks were waited for, over their length.
	RealTimeFactor *float64            `json:"real_time_factor"`
	Chunk          ledger.Distribution `json:"chunk_wait_ms"`
	// Slack is the least, over every wait but a reply's first, of prebuffer + block - wait,
	// where block is the audio of the chunk before. Below 0, expect an underrun.
	Slack *ledger.Millis `json:"slack_ms"`

	FactorDrift       *float64 `json:"real_time_factor_drift_per_min"`
	FirstAudibleDrift *float64 `json:"first_audible_drift_ms_per_min"`
	// ColdStart is how much later the first turn was audible than the median of the others.
	ColdStart *ledger.Millis `json:"cold_start_ms"`
}

func summarizePlayback(turns []ledger.Turn) *Playback {
	var (
		p                   Playback
		waits               []ledger.Millis
		lags                []float64
		took, audio         ledger.Micros
		lag, factor, waited trend
		cold, warm          []ledger.Turn
	)
	for _, t := range turns {
		b := t.Playback
		if b == nil || t.FirstAudible == nil || len(b.ChunkAudio) != len(b.ChunkTook) {
			continue
		}
		p.addFaults(b.Faults)
		lags, p.MaxLag = append(lags, float64(b.MeanLag.Millis())), extreme(p.MaxLag, b.MaxLag.Millis(), 1)
		var turnTook, turnAudio ledger.Micros
		for i, wait := range b.ChunkTook {
			if wait > 0 {
				waits, turnTook, turnAudio = append(waits, wait.Millis()), turnTook+wait, turnAudio+b.ChunkAudio[i]
			}
			if i > 0 {
				p.Slack = extreme(p.Slack, (b.Prebuffer + b.ChunkAudio[i-1] - wait).Millis(), -1)
			}
		}
		took, audio = took+turnTook, audio+turnAudio
		if t.Cold {
			cold = append(cold, t)
			continue
		}
		warm = append(warm, t)
		lag.add(&t, float64(b.MeanLag.Millis()))
		if turnAudio > 0 {
			factor.add(&t, float64(turnTook)/float64(turnAudio))
		}
		if first := t.Figure(ledger.TurnFirstAudible); first != nil {
			waited.add(&t, float64(*first))
		}
	}
	if len(lags) == 0 {
		return nil
	}
	p.MeanLag, p.Chunk = new(ledger.Millis(stats.Mean(lags))), ledger.Distribute(waits)
	p.LagTrend, p.FactorDrift, p.FirstAudibleDrift = lag.slope(), factor.slope(), waited.slope()
	if audio > 0 {
		p.RealTimeFactor = new(float64(took) / float64(audio))
	}
	first, rest := distribute(cold, ledger.TurnFirstAudible), distribute(warm, ledger.TurnFirstAudible)
	if first.N > 0 && rest.N > 0 {
		p.ColdStart = new(*first.P50 - *rest.P50)
	}
	return &p
}

func (p *Playback) addFaults(f ledger.Faults) {
	p.Underruns += f.Underruns
	p.Underflows += f.Underflows
	p.Gaps += f.Gaps
	p.Repeats += f.Repeats
	p.RateChanges += f.RateChanges
	p.GainChanges += f.GainChanges
}

// extreme returns whichever lies further in the direction of sign.
func extreme(soFar *ledger.Millis, value, sign ledger.Millis) *ledger.Millis {
	if soFar == nil || sign*value > sign**soFar {
		return &value
	}
	return soFar
}

type trend struct {
	minutes, values []float64
	// restarted means that the turns come from several runs, each with its own clock.
	restarted bool
}

func (t *trend) add(turn *ledger.Turn, value float64) {
	minute := turn.FirstAudible.Duration().Minutes()
	t.restarted = t.restarted || len(t.minutes) > 0 && minute <= t.minutes[len(t.minutes)-1]
	t.minutes, t.values = append(t.minutes, minute), append(t.values, value)
}

func (t *trend) slope() *float64 {
	if len(t.values) < trendTurns || t.restarted {
		return nil
	}
	meanTime, meanValue := stats.Mean(t.minutes), stats.Mean(t.values)
	var covariance, variance float64
	for i, minute := range t.minutes {
		covariance += (minute - meanTime) * (t.values[i] - meanValue)
		variance += (minute - meanTime) * (minute - meanTime)
	}
	return new(covariance / variance)
}
