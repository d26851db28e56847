package doctor

import (
	"context"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/input"
	"captions/internal/pipeline"
	"captions/internal/record"
	"captions/ledger"
	"captions/live"
)

// listen stamps the microphone's callbacks. No server hears it, so the check
// works without one.
func listen(ctx context.Context, o live.Options) (run *ledger.Run, peak float64, err error) {
	source, err := input.OpenMicrophone(o.Config, o.Log)
	if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	var analysis ledger.Analysis
	header := ledger.Header{RealTime: true, Input: record.DescribeInput(&input.Input{Source: source})}
	recorder := ledger.NewRecorder(header, finetime.Now(), func(e ledger.Event) { analysis.Add(e) })
	for until := finetime.Now().Add(listenFor); err == nil && finetime.Now().Before(until); {
		var block capture.Block
		block, err = source.Read(ctx)
		if err == nil {
			peak = max(peak, pipeline.StampBlock(recorder, block).Peak)
		}
	}
	recorder.Close(ledger.End{})
	return analysis.Finish(), peak, err
}
