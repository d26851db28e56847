// Package page writes a run or an experiment as one HTML file, which has no
// script and loads nothing.
package page

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"captions/experiments"
	"captions/internal/health"
	"captions/internal/plain"
	"captions/internal/report"
	"captions/ledger"
)

const maxIncidents = 100

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"text": plain.Line, "splitAfter": strings.SplitAfter, "laneTop": func(i int) int { return i * laneHeight },
	}).Parse(markup))
)

// A document is what the template shows.
type document struct {
	Kind, Title, Subtitle string
	// Faults come before everything else.
	Faults []string
	// WordTiles come before Lead, and Tiles after it.
	WordTiles, Tiles []tile
	Lead, Remarks    []string
	Sections         []section
	Diagnoses        []diagnosis
	// A run has Run, and an experiment has Typical.
	Run     *runView
	Typical []*runView
	Command *command
	// Unsound means that something went wrong, whether or not a diagnosis names it.
	Unsound bool
	Facts   [][]fact
	// Tables are those of a search. Voice turns have them in place of charts and diagnoses.
	Tables []report.Block
	Turns  bool
}

// A printer prints a figure as the terminal does for the same run or experiment.
type printer func(*ledger.Millis) string

type fact struct{ Name, Value string }

// A section is the charts of a run, or of one varied setting.
type section struct {
	Title, Method string
	Bars          []barChart
	Tables        []report.Block
	Notes         []string
	Histograms    []histogramChart
}

type diagnosis struct {
	ledger.Diagnosis
	Where string
}

type runView struct {
	Title, ID     string
	Remarks       []string
	Transcript    *transcript
	Lines         []lineChart
	IncidentTitle string
	Incidents     []incident
	GroupNote     string
	Groups        []group
}

// Policy allows the page's own style sheet and nothing else.
func (document) Policy() string {
	hash := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'none'"
}

func (document) Style() template.CSS { return template.CSS(style) }

func (document) Lanes() map[string][]string { return lanes }

// Run writes the page of the ledger at path.
func Run(w io.Writer, path string) error {
	r, err := load(path)
	if err != nil {
		return err
	}
	h, s := &r.Header, &r.Summary
	samples := []sample{{
		label: "this run", rounds: []experiments.Sample{r.Utterances}, print: report.Millis,
		figure: func(metric string) experiments.Figure { return experiments.Figure{Distribution: s.Metrics[metric]} },
	}}
	d := document{
		Kind: "run", Title: cmp.Or(h.Label, h.Input.Name, h.ID), Subtitle: subtitle(h.ID, h),
		Faults: report.Faults(s), WordTiles: wordTiles(s), Tiles: tiles(s),
		Lead: report.Reading(r.Run), Remarks: append(report.Remarks(r.Run), caveats(r.Run)...),
		Sections: []section{{
			Title: "Where the wait goes", Method: "The median of each wait, and of each part, in ms.",
			Bars: barCharts(samples), Histograms: histogramCharts(samples),
		}},
		Run: r.view(0, 1, report.Millis), Command: runCommand(path, h), Facts: facts(h),
	}
	var translation report.Document
	translation.Translation(s)
	d.Sections[0].Tables = translation.Blocks
	status := health.EndingOf(s).Status
	d.Unsound = status == health.Failed || status == health.CutShort || s.Lost > 0
	if s.Verdict != nil {
		d.Lead = append(d.Lead, s.Verdict.Sentence)
	}
	for _, found := range s.Diagnoses {
		d.Diagnoses = append(d.Diagnoses, diagnosis{found, "from " + clock(found.At)})
	}
	return layout.Execute(w, d)
}

// view shows the run as one of so many on a page, which share its limits.
func (r *record) view(number, of int, millis printer) *runView {
	v := &runView{
		ID: r.Header.ID, Transcript: newTranscript(r.Run, fmt.Sprintf("r%d-", number), maxOpenWords/of, millis),
		Lines: r.lineCharts(millis), IncidentTitle: report.Count(len(r.incidents), "incident"), Incidents: r.incidents,
	}
	if len(r.incidents) > maxIncidents {
		v.IncidentTitle = fmt.Sprintf("The first %d of %s", maxIncidents, v.IncidentTitle)
		v.Incidents = r.incidents[:maxIncidents]
	}
	utterances, limit := r.Utterances, maxWaterfalls
	if v.Transcript != nil && v.Transcript.Timed {
		// The transcript has the text, and most finals of running speech have no edge of speech to wait from.
		utterances, limit = withWaits(utterances), maxWaterfallsBesideWords
	}
	v.Groups, v.GroupNote = utteranceGroups(utterances, max(limit/of, groupSize), millis)
	return v
}

func subtitle(id string, h *ledger.Header) string {
	server := h.Server
	if h.Model != "" {
		server += " (" + h.Model + ")"
	}
	return fmt.Sprintf("%s · %s · %s through %s over %s · %s", id, h.Started.UTC().Format("2 Jan 2006 15:04 MST"),
		h.Input.Name, server, h.Transport, report.Count(h.Host.CPUs, "CPU"))
}

// caveats says in sentences what the terminal's table says in its labels.
func caveats(run *ledger.Run) []string {
	var said []string
	s := &run.Summary
	if run.Header.Input.Simulated() && run.Header.RealTime {
		said = append(said, "The audio came from a file, so capture is simulated.")
	}
	if s.Bases[ledger.BasisProbe] > 0 {
		said = append(said, "With the probe basis, send_to_first_resp is the round trip of the nearest ping.")
	}
	if s.SilenceEstimated > 0 {
		said = append(said, "silence_wait is an estimate: it is the server's declared setting.")
	}
	if s.SilenceUnknown > 0 {
		said = append(said, "This server does not say when its endpoint fired, so converge includes the silence wait.")
	}
	return said
}

// facts returns the conditions and the settings that had an effect, in two columns.
func facts(h *ledger.Header) [][]fact {
	in := h.Input
	all := []fact{
		{"input", fmt.Sprintf("%s %s, %d Hz, %s, %s clock",
			in.Kind, in.Name, in.Rate, report.Count(in.Channels, "channel"), in.Clock)},
		{"machine", fmt.Sprintf("%s/%s, %s", h.Host.OS, h.Host.Arch, report.Count(h.Host.CPUs, "CPU"))},
		{"build", h.Build.Version + " " + h.Build.Go},
	}
	for _, name := range slices.Sorted(maps.Keys(h.Settings)) {
		value := h.Effective(name)
		if value == "" {
			continue
		}
		if asked := h.Settings[name].Requested; asked != value && asked != "" {
			value += " (asked " + asked + ")"
		}
		all = append(all, fact{name, value})
	}
	return slices.Collect(slices.Chunk(all, (len(all)+1)/2))
}
