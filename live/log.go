package live

import (
	"time"

	"github.com/rs/zerolog"

	"captions/internal/health"
	"captions/ledger"
)

// An eventLog tells the user what happens in a run; at debug level, every stamp.
type eventLog struct {
	log        zerolog.Logger
	header     ledger.Header
	connection ledger.Connection
	// lastCallback is nil before the first.
	lastCallback *ledger.Micros
	notices      health.Notices
	// alarmed holds when each alarm last held.
	alarmed map[string]ledger.Micros
}

// alarmPause is how long an alarm must have been quiet to be worth saying again.
const alarmPause = time.Minute

func newEventLog(log zerolog.Logger) *eventLog {
	return &eventLog{log: log, alarmed: map[string]ledger.Micros{}}
}

func (l *eventLog) add(u Update) {
	e := u.Event
	switch e.Type {
	case ledger.TypeHeader:
		l.header = *e.Header
		if u.Input != "" && l.log.GetLevel() <= zerolog.DebugLevel {
			l.log = l.log.With().Str("input", u.Input).Logger()
		}
	case ledger.TypeConnect:
		l.connect(e.Connection)
	case ledger.TypeDisconnect:
		l.log.Debug().Str("cause", e.Note.Text).Msg("disconnect")
	case ledger.TypeNote:
		level := zerolog.WarnLevel
		if e.Note.Kind == ledger.NoteLanguage || e.Note.Kind == ledger.NoteMove {
			level = zerolog.InfoLevel
		}
		if level == zerolog.WarnLevel || l.header.Command != "replay" {
			l.log.WithLevel(level).Msg(ledger.OfInput(u.Input, e.Note.Text))
		}
	}
	for _, notice := range l.notices.Add(&u) {
		switch {
		case e.Type == ledger.TypeDisconnect && e.Note.Kind == ledger.NoteFatal: // the run's error is about to say it
		case e.Type == ledger.TypeDisconnect:
			l.log.Warn().Msg(notice.Text + "; trying again")
		case notice.Bad:
			l.log.Warn().Msg(notice.Text)
		default:
			l.log.Info().Msg(notice.Text)
		}
	}
	// An experiment provokes slowness on purpose, and has notes of its own.
	if l.header.Experiment == "" {
		l.raiseAlarms(u.Alarms, e.T)
	}
	if l.log.GetLevel() <= zerolog.DebugLevel {
		l.debug(e, u.Timed)
	}
}

func (l *eventLog) raiseAlarms(alarms []ledger.Diagnosis, now ledger.Micros) {
	for _, alarm := range alarms {
		if alarm.Name == "outage" {
			continue // a notice has told it
		}
		key := alarm.Name + string(alarm.Segment)
		if last, said := l.alarmed[key]; !said || (now-last).Duration() > alarmPause {
			l.log.Warn().Str("segment", string(alarm.Segment)).Msg(alarm.String())
		}
		l.alarmed[key] = now
	}
}

func (l *eventLog) connect(c *ledger.Connection) {
	if was := l.connection.Instance; was != "" && c.Instance != "" && c.Instance != was {
		l.log.Info().Msgf("%s answers now, in place of %s", c.Instance, was)
	}
	l.connection = *c
	entry := l.link(l.log.Debug()).Str("server", c.Server)
	for name, took := range map[string]*ledger.Micros{"dns_ms": c.DNS, "tcp_ms": c.TCP, "tls_ms": c.Handshake, "upgrade_ms": c.Upgrade} {
		if took != nil {
			entry.Float64(name, float64(took.Millis()))
		}
	}
	entry.Msg("connect")
}

func (l *eventLog) link(entry *zerolog.Event) *zerolog.Event {
	return entry.Str("transport", l.connection.Transport).Bool("tls", l.connection.TLS).Str("region", l.connection.Region)
}

func (l *eventLog) debug(e ledger.Event, timed []ledger.Utterance) {
	switch e.Type {
	case ledger.TypeStamps:
		blocks := &e.Stamps.Blocks
		for i, at := range blocks.At {
			if l.lastCallback != nil {
				l.log.Debug().Float64("cb_gap_ms", float64((at-*l.lastCallback).Millis())).
					Int("blocksize", l.header.Input.Blocksize).Int("frames", blocks.Frames[i]).Msg("callback")
			}
			l.lastCallback = &at
		}
	case ledger.TypeSpeechStart, ledger.TypeSpeechEnd:
		l.log.Debug().Float64("pos_ms", float64(e.Pos.Millis())).Msg(string(e.Type))
	case ledger.TypePartial, ledger.TypeFinal:
		l.log.Debug().Int("utterance", e.Text.Utterance).Float64("t_ms", float64(e.T.Millis())).Msg(string(e.Type))
	}
	for _, u := range timed {
		if w := u.First; w != nil {
			l.wait(&u, &w.Wait).Float64("first_text_ms", float64(w.FirstText)).Msg("first wait")
		}
		if w := u.Final; w != nil {
			entry := l.wait(&u, &w.Wait).Float64("converge_ms", float64(w.Converge))
			if w.SilenceWait != nil {
				entry.Float64("silence_wait_ms", float64(*w.SilenceWait))
			}
			entry.Msg("final wait")
		}
	}
}

func (l *eventLog) wait(u *ledger.Utterance, w *ledger.Wait) *zerolog.Event {
	return l.link(l.log.Debug()).Int("utterance", u.Number).Str("basis", string(u.Basis)).
		Float64("capture_ms", float64(w.Capture)).Float64("queue_ms", float64(w.Queue)).
		Float64("send_to_first_resp_ms", float64(w.SendToFirstResp)).Float64("total_ms", float64(w.Total))
}
