package ledger

// The figures of a Reading, as tables, budgets and rules name them.
const (
	Erasure           = "erasure"
	LongestStall      = "longest_stall"
	UncaptionedSpeech = "uncaptioned_speech"
)

// ReadingMetricNames lists those names.
func ReadingMetricNames() []string { return []string{Erasure, LongestStall, UncaptionedSpeech} }

// Figure returns the named figure, or nil if it was not observed. Erasure is a ratio, not a time.
func (r *Reading) Figure(name string) *Millis {
	switch {
	case name == Erasure:
		return (*Millis)(r.Erasure)
	case name == LongestStall:
		return r.LongestStall
	case name == UncaptionedSpeech && r.UncaptionedBy != "":
		return new(r.UncaptionedSpeech)
	}
	return nil
}
