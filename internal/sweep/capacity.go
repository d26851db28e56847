package sweep

import (
	"strconv"

	"captions/experiments"
	"captions/settings"
)

// SearchCapacity gives the record a search for the most streams that keep the budgets, starting from --streams.
// Unlike a sweep it pins nothing, since it asks what the settings carry as they are.
func (p *Plan) SearchCapacity(budgets []string) error {
	if p.Record.Playback.ViaDevice != nil {
		return usagef("streams would hear each other through --via-device; drop it, or --most-streams")
	}
	p.recordBase()
	start := experiments.Assignment{Name: "streams", Value: strconv.Itoa(p.Base.Streams)}
	condition, err := p.condition([]experiments.Assignment{start})
	r := p.Record
	r.Capacity = &experiments.CapacitySearch{Budgets: budgets, Limit: settings.MostStreams}
	r.Conditions, r.LeadInSpan = []experiments.Condition{condition}, leadInSpan(p.Base)
	r.Sweeps = []experiments.Sweep{{Setting: start.Name, Values: []experiments.Value{{Text: start.Value}}}}
	return err
}
