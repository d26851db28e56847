package cli

import (
	"context"
	"io"
	"time"

	"captions/internal/doctor"
	"captions/internal/subtitle"
	"captions/live"
)

// relayTimeout bounds the check of one caption address.
const relayTimeout = 15 * time.Second

// examineOutputs opens each output as a run does, and shows nothing on any.
func (a *app) examineOutputs(ctx context.Context, o *outputFlags, run live.Options, found func(doctor.Finding)) {
	quiet := &app{settings: a.settings, console: &console{out: io.Discard}} // the links would lead nowhere
	s := &show{app: quiet, options: run}
	defer s.feed.Close()

	if _, err := subtitle.FindTrack(o.track, a.tracks()); err != nil {
		found(doctor.Judge("track", err, "", "give --track one of those"))
	}
	files, err := o.files(&run, a.tracks())
	if err != nil {
		found(doctor.Judge("file", err, "", "name another file"))
	}
	for _, f := range files {
		found(doctor.Judge("file", s.attachFile(f), f.path+" can be written", "name another file"))
	}
	if o.web != "" {
		err := s.attachWeb(&o.webFlags)
		if err == nil {
			err = s.closeWeb()
		}
		found(doctor.Judge("web", err, "the pages can be served on "+o.web,
			"mend that, or stop the run that has the address"))
	}
	for _, given := range o.relays {
		relays, err := a.openRelays(&outputFlags{relays: relayFlags{given}})
		if err == nil && len(relays) == 0 {
			continue
		}
		if err == nil {
			ctx, cancel := context.WithTimeout(ctx, relayTimeout)
			err = relays[0].Check(ctx)
			cancel()
		}
		found(doctor.Judge(given.flag(), err, "the address is accepted; no caption was sent",
			"copy the address again from "+given.Name+", once the event is open"))
	}
}
