package sweep

import (
	"testing"

	"captions/experiments"
)

const roomA, roomB = "ws://localhost/?room=a", "ws://localhost/?room=b"

// resumed returns the server of each condition, once the record is resumed with the flags.
func resumed(t *testing.T, r *experiments.Record, vary ...string) (servers [2]string, err error) {
	t.Helper()
	p := planOf(t, "")
	p.Record = r
	if err := p.Resume(vary, func(string) bool { return false }); err != nil {
		return servers, err
	}
	for i, c := range r.Conditions {
		set, err := p.apply(c.Changes...)
		if err != nil {
			return servers, err
		}
		servers[i] = set.Server
	}
	return servers, nil
}

func sweptServers(t *testing.T, list string) *experiments.Record {
	t.Helper()
	p := planOf(t, "", "endpoint-silence=400ms")
	if err := p.LoadFixtures("a.wav"); err != nil {
		t.Fatal(err)
	}
	if err := p.Sweep([]string{"server=" + list}); err != nil {
		t.Fatal(err)
	}
	return p.Record
}

func TestValuesThatLookAlikeAreToldApart(t *testing.T) {
	r := sweptServers(t, roomA+","+roomB)
	values := r.Sweeps[0].Values
	if values[0].Text != "ws://localhost/?room=REDACTED" || values[1].Text != values[0].Text+" (2)" {
		t.Errorf("the values are %v", values)
	}
	if r.Conditions[0].Server == r.Conditions[1].Server {
		t.Error("one warm-up serves both")
	}
	if got, err := resumed(t, r, "server="+roomA+","+roomB); err != nil || got != [2]string{roomA, roomB} {
		t.Errorf("resumed with %v, %v", got, err)
	}
	if got, err := resumed(t, r, "server="+roomB+","+roomA); err == nil {
		t.Errorf("resumed in the other order, with %v", got)
	}
}

func TestAnExperimentThatHidLessStillResumes(t *testing.T) {
	stored := func(rest string) *experiments.Record {
		r := sweptServers(t, "ws://a,ws://b")
		a := experiments.Assignment{Name: "server", Value: roomA + rest, Hidden: rest != ""}
		b := experiments.Assignment{Name: "server", Value: roomB + rest, Hidden: rest != ""}
		r.Settings, r.Conditions[1].Changes = []experiments.Assignment{a}, []experiments.Assignment{b}
		r.Sweeps[0].Values[0].Text, r.Sweeps[0].Values[1].Text = a.Value, b.Value
		return r
	}
	for _, vary := range [][]string{nil, {"server=" + roomA + "," + roomB}} {
		if got, err := resumed(t, stored(""), vary...); err != nil || got != [2]string{roomA, roomB} {
			t.Errorf("%v resumed with %v, %v", vary, got, err)
		}
	}
	want := [2]string{roomA + "&token=sesame", roomB + "&token=sesame"}
	if got, err := resumed(t, stored("&token=REDACTED"), "server="+want[0]+","+want[1]); err != nil || got != want {
		t.Errorf("resumed with %v, %v", got, err)
	}
	if got, err := resumed(t, stored("&token=REDACTED"), "server="+want[1]+","+want[0]); err == nil {
		t.Errorf("resumed in the other order, with %v", got)
	}
}
