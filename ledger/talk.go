package ledger

import "path/filepath"

// A Talk ties together the runs of inputs that were captioned at once. Each has
// a ledger of its own, so that no figure mixes two inputs. They began at one
// instant, and no two of their utterances have the same number.
type Talk struct {
	Inputs []TalkInput `json:"inputs"`
	// Own is the ID of the input that this ledger is of.
	Own string `json:"own"`
}

// A TalkInput is one input of a Talk.
type TalkInput struct {
	// ID is that of its run.
	ID string `json:"id"`
	// Name is what the input and its speaker are called.
	Name string `json:"name"`
}

// Names returns what the inputs are called.
func (t *Talk) Names() []string {
	var names []string
	for _, in := range t.Inputs {
		names = append(names, in.Name)
	}
	return names
}

// InputName returns what the run's input is called among several, or "" if it was the only one.
func (h *Header) InputName() string {
	if h.Talk != nil {
		for _, in := range h.Talk.Inputs {
			if in.ID == h.Talk.Own {
				return in.Name
			}
		}
	}
	return ""
}

// Inputs returns the run of each input: r, and then its Others.
func (r *Run) Inputs() []*Run { return append([]*Run{r}, r.Others...) }

// OfInput starts a text with the name of the input that it is about, if that has one.
func OfInput(name, text string) string {
	if name == "" {
		return text
	}
	return name + ": " + text
}

// Others returns the IDs of the talk's further inputs, if this is its first. The first stands for the whole talk.
func (h *Header) Others() []string {
	if h.Talk == nil || len(h.Talk.Inputs) == 0 || h.Talk.Inputs[0].ID != h.Talk.Own {
		return nil
	}
	var ids []string
	for _, in := range h.Talk.Inputs[1:] {
		ids = append(ids, filepath.Base(in.ID)) // it will name a file
	}
	return ids
}

// fewerStreams names the way to have fewer streams at once.
func (h *Header) fewerStreams() string {
	if h.Talk != nil {
		return "fewer inputs"
	}
	return "fewer --streams"
}
