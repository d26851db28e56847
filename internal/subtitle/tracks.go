package subtitle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"captions/ledger"
)

const (
	// Original is what users call the track "".
	Original = "original"
	// Both stands for the original with every translation under it.
	Both = "both"
)

// FindTrack returns the one of tracks that a user means, or "" for Original, or Both.
func FindTrack(given string, tracks []string) (string, error) {
	if strings.EqualFold(given, Original) {
		return "", nil
	}
	for _, track := range append([]string{Both}, tracks...) {
		if strings.EqualFold(given, track) {
			return track, nil
		}
	}
	return "", noSuchTrack(given, tracks)
}

func noSuchTrack(given string, tracks []string) error {
	if len(tracks) == 0 {
		return fmt.Errorf("there is no track %q; a run has only the original unless --translate adds another", given)
	}
	return fmt.Errorf("there is no track %q; choose %s or %s", given, Original, strings.Join(tracks, " or "))
}

// TrackPath returns the name of a track's file beside the original's: talk.en.srt for talk.srt.
func TrackPath(path, track string) string {
	ending := filepath.Ext(path)
	return strings.TrimSuffix(path, ending) + "." + track + ending
}

// trackMark starts a translation that stands among lines of the original.
func trackMark(track string) string { return "[" + clean(track) + "] " }

// bilingual renders the whole original, and under each cue what the translations say meanwhile.
func (d *document) bilingual() []byte {
	d.track, d.names = "", d.talk.names
	for _, u := range d.news() {
		d.place(u)
	}
	var cues []cue
	for _, u := range d.pieces {
		cues = append(cues, d.state.cues.add(u)...)
	}
	cues = append(cues, d.state.cues.pending()...)
	// holding lists the cues that have words of each utterance.
	holding := map[int][]*cue{}
	for i := range cues {
		for _, w := range cues[i].said {
			if n := w.utterance.Number; !slices.Contains(holding[n], &cues[i]) {
				holding[n] = append(holding[n], &cues[i])
			}
		}
	}
	for _, track := range d.talk.Tracks() {
		for _, r := range d.talk.tracks[track] {
			u := d.talk.spoken(track, r.Utterance)
			if u == nil || r.Text == "" || r.Verbatim {
				continue
			}
			var covered []*cue
			for n := r.first(); n <= r.Utterance; n++ {
				if held := holding[n]; held != nil && held[0].said[0].utterance.Input == u.Input {
					covered = slices.Compact(append(covered, held...))
				}
			}
			d.putUnder(covered, u)
		}
	}
	out, _ := d.render(d.settled, cues)
	return out
}

// putUnder shares a translation among the cues of its original, by the time of its words.
func (d *document) putUnder(cues []*cue, u *ledger.Utterance) {
	if len(cues) == 0 {
		return
	}
	if d.format == Text {
		last := cues[len(cues)-1]
		said := []spokenWord{{word: word{text: u.Text}, utterance: u}}
		last.under = append(last.under, cue{lines: []string{trackMark(u.Language) + u.Text}, said: said})
		return
	}
	rest := spokenWords(u, d.layout.Columns)
	for i, c := range cues {
		n := len(rest)
		if i+1 < len(cues) {
			n, _ = slices.BinarySearchFunc(rest, cues[i+1], func(w spokenWord, next *cue) int {
				return cmp.Compare(w.start+w.length()/2, next.said[0].start)
			})
		}
		if n > 0 {
			c.under = append(c.under, cue{lines: newPassage(d.layout, rest[:n]).lines(0, n), said: rest[:n]})
		}
		rest = rest[n:]
	}
}
