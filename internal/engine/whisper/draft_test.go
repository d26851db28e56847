package whisper

import (
	"slices"
	"testing"

	"captions/internal/engine/model"
)

func TestADraftKeepsItsPlace(t *testing.T) {
	for name, c := range map[string]struct{ written, next []int }{
		"as guessed":   {[]int{1, 2}, []int{3, 4}},
		"replaced":     {[]int{1, 9}, []int{3, 4}},
		"left out":     {[]int{1, 3}, []int{4, 5}},
		"put in":       {[]int{1, 9, 9, 2}, []int{3, 4}},
		"past its end": {[]int{5, 9, 9}, nil},
	} {
		d := draft{tokens: []int{1, 2, 3, 4, 5}}
		for _, token := range c.written {
			d.follow(token)
		}
		if got := d.next(2); !slices.Equal(got, c.next) {
			t.Errorf("%s: next = %v, want %v", name, got, c.next)
		}
	}
}

func TestADraftedWordIsHarderToSkipThanToReplace(t *testing.T) {
	whole, partial, drafted := search{request: model.Request{Rethink: 1}}, search{}, []int{1, 2, 3, 4, 5}
	replace := whole.neededShare(drafted, 9)
	if skip := whole.neededShare(drafted, 2); skip >= replace {
		t.Errorf("it needs %v against the next word, and %v against another", skip, replace)
	}
	if whole.neededShare(drafted, 5) != replace || partial.neededShare(drafted, 2) != replace {
		t.Error("it is favoured against a far word, or in a partial")
	}
}
