package page

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"captions/experiments"
	"captions/internal/plain"
	"captions/ledger"
	"captions/settings"
)

// A command repeats a run or an experiment. It is made from the archive, which holds no key.
type command struct {
	words []string
	// Notes say what it cannot carry.
	Notes []string
}

// Quoted returns the command's words for a POSIX shell.
func (c *command) Quoted() []string {
	quoted := make([]string, len(c.words))
	for i, word := range c.words {
		// Quoted as it will be shown, so that nothing changes inside the quotes afterwards.
		quoted[i] = shellescape.Quote(plain.Line(word))
	}
	return quoted
}

func (c *command) add(words ...string) { c.words = append(c.words, words...) }

func (c *command) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

func (c *command) addDuration(flag string, d time.Duration) {
	if d > 0 {
		c.add(flag, d.String())
	}
}

func (c *command) addSetting(a experiments.Assignment) {
	setting, err := settings.Find(a.Name)
	switch {
	case err != nil:
		c.note("This build has no --%s.", a.Name)
	case setting.Secret:
		c.note("Add --%s: its value may hold a key, so it was not kept.", a.Name)
	case slices.Contains(setting.Choices(), "true"):
		c.add("--" + a.Name + "=" + a.Value)
	default:
		c.add("--"+a.Name, a.Value)
		c.noteHidden(a)
	}
}

func (c *command) noteHidden(a experiments.Assignment) {
	if a.Hidden {
		c.note("Complete the value of %s: a part that may hold a key was not kept.", a.Name)
	}
	if strings.HasSuffix(a.Name, "dialect") && a.Value == "custom" {
		c.note("The custom dialect is defined in the config file.")
	}
}

// runCommand returns the command of the ledger at path.
func runCommand(path string, h *ledger.Header) *command {
	c := &command{words: []string{"captions"}}
	archive := ledger.Archive{Dir: filepath.Dir(path)}
	_, unrecorded := os.Stat(archive.Recording(h.ID))
	input := h.Input.Fixture
	if h.Input.Kind == "stdin" {
		input = "-"
		c.note("The audio came from stdin; give it again.")
	}
	switch {
	case h.Experiment != "":
		c.add("replay", "--fixture", input, "--runs", "1")
		if record, err := (experiments.Store{Archive: archive}).Load(h.Experiment); err == nil {
			c.addPlayback(record.Playback)
		}
	case h.Command == "transcribe" && strings.HasPrefix(input, "-") && input != "-":
		c.add("transcribe", "./"+input)
	case h.Command == "transcribe":
		c.add("transcribe", input)
	case input != "":
		c.add("live", "--input", input)
	case unrecorded == nil:
		c.add("live")
		c.note("This listens anew. “captions replay --fixture %s” plays the run's recording.", h.ID)
	default:
		c.add("live")
		c.note("This listens anew; add --record to keep the audio for a replay.")
	}
	for _, change := range changedSettings(h) {
		c.addSetting(change)
	}
	return c
}

// changedSettings returns those that had an effect, and that the ones before them do not imply.
func changedSettings(h *ledger.Header) (changes []experiments.Assignment) {
	set := settings.Default()
	for _, setting := range settings.Table {
		entry, ok := h.Settings[setting.Name]
		if setting.Name == "preset" && entry.Effective != nil {
			entry.Requested = *entry.Effective // auto may pick another next time
		}
		if !ok || entry.Effective == nil || entry.Requested == set.Text(setting.Name) {
			continue
		}
		// A header does not say what was hidden; these are the marks that hiding leaves.
		address := setting.Unit() == "address"
		hidden := address && (strings.Contains(entry.Requested, "REDACTED") || strings.HasSuffix(entry.Requested, "…"))
		changes = append(changes, experiments.Assignment{Name: setting.Name, Value: entry.Requested, Hidden: hidden})
		if next, err := set.With(setting.Name, entry.Requested); err == nil {
			set = next
		}
	}
	return changes
}

func experimentCommand(r *experiments.Record) *command {
	c := &command{words: []string{"captions", r.Command}}
	fixture := r.Fixtures[0].Path
	if len(r.Fixtures) > 1 {
		fixture = filepath.Dir(fixture)
	}
	c.add("--fixture", fixture)
	c.addPlayback(r.Playback)
	given := r.Settings
	switch {
	case r.Capacity != nil:
		c.add("--most-streams", "--runs", fmt.Sprint(r.Rounds))
		for _, budget := range r.Capacity.Budgets {
			c.add("--budget", budget)
		}
	case r.Search == nil:
		for _, sweep := range r.Sweeps {
			given = slices.DeleteFunc(slices.Clone(given), func(a experiments.Assignment) bool {
				return a.Name == sweep.Setting && !a.Hidden
			})
			c.addSweep(r, sweep)
		}
		c.add("--runs", fmt.Sprint(r.Rounds))
	default:
		if goal := r.Search.Goal; goal != "" && goal != experiments.FinalLatency {
			c.add("--goal", goal)
		}
		if limit := r.Search.MaxErrorRate; limit != nil {
			c.add("--max-wer", fmt.Sprintf("%.6g%%", 100**limit))
		}
		c.note("Add --time-budget if the search had one; it was not kept.")
	}
	several := func(c experiments.Condition) bool { return c.Streams > 1 }
	if r.Command == "replay" && slices.ContainsFunc(r.Conditions, several) {
		c.add("--stagger", r.Stagger.String())
	}
	c.add("--seed", fmt.Sprint(r.Seed))
	for _, a := range given {
		c.addSetting(a)
	}
	if leftToAuto(r) {
		c.add("--preset", r.AutoPreset)
	}
	return c
}

// leftToAuto reports whether --preset auto chose the models, which it may not do alike next time.
func leftToAuto(r *experiments.Record) bool {
	chooses := func(a experiments.Assignment) bool {
		return a.Name == "model" || a.Name == "preset" && a.Value != settings.PresetAuto ||
			a.Name == "server" && a.Value != settings.Builtin
	}
	varies := func(s experiments.Sweep) bool { return s.Setting == "preset" }
	return r.AutoPreset != "" && !slices.ContainsFunc(r.Settings, chooses) && !slices.ContainsFunc(r.Sweeps, varies)
}

func (c *command) addSweep(r *experiments.Record, sweep experiments.Sweep) {
	if sweep.Setting == "" {
		return
	}
	var values []string
	for _, value := range sweep.Values {
		text := value.Text
		if text == "" || strings.ContainsAny(text, `,"`) { // the list is a line of CSV
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		values = append(values, text)
		for _, change := range r.Conditions[value.Condition].Changes {
			c.noteHidden(change)
		}
	}
	c.add("--vary", sweep.Setting+"="+strings.Join(values, ","))
}

func (c *command) addPlayback(p experiments.Playback) {
	c.addDuration("--from", p.From)
	c.addDuration("--to", p.To)
	c.addDuration("--loop", p.Loop)
	if p.ViaDevice != nil {
		c.add("--via-device", *p.ViaDevice)
	}
}
