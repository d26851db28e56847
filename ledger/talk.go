package ledger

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
