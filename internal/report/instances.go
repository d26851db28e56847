package report

import (
	"fmt"
	"strings"
	"time"

	"captions/internal/plain"
	"captions/ledger"
)

// listedInstances keeps a run with many changes to one screen.
const listedInstances = 5

func instances(all []ledger.Instance) string {
	var names []string
	for i, server := range all[:min(len(all), listedInstances)] {
		name := plain.Line(server.Name)
		if i > 0 {
			name += fmt.Sprintf(" from %v", server.From.Duration().Round(time.Second))
		}
		names = append(names, name)
	}
	if more := len(all) - len(names); more > 0 {
		names = append(names, Count(more, "more change"))
	}
	return strings.Join(names, ", then ")
}
