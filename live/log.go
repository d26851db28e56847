package live

import (
	"time"

	"github.com/rs/zerolog"

	"captions/ledger"
)

// An eventLog tells the user what happens in a run; at debug level, every stamp.
type eventLog struct {
	log        zerolog.Logger
	header     ledger.Header
	connection ledger.Connection
	// lastCallback is nil before the first.
	lastCallback *ledger.Micros
	disconnected bool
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
	case ledger.TypeConnect:
		l.connect(e.Connection)
	case ledger.TypeDisconnect:
		level := zerolog.WarnLevel
		if l.disconnected || e.Note.Kind == ledger.NoteFatal {
			level = zerolog.DebugLevel // said already, or about to be
		}
		l.disconnected = true
		l.log.WithLevel(level).Msgf("no connection: %s; trying again", e.Note.Text)
	case ledger.TypeSwitch:
		l.log.Warn().Str("trigger", e.Switch.Trigger).Msgf("switching from %s to %s", e.Switch.From, e.Switch.To)
	case ledger.TypeLost:
		l.lost(e.Loss)
	case ledger.TypeNote:
		level := zerolog.WarnLevel
		if e.Note.Kind == ledger.NoteLanguage {
			level = zerolog.InfoLevel
		}
		if level == zerolog.WarnLevel || l.header.Command != "replay" {
			l.log.WithLevel(level).Msg(e.Note.Text)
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
		key := alarm.Name + string(alarm.Segment)
		if last, said := l.alarmed[key]; !said || (now-last).Duration() > alarmPause {
			l.log.Warn().Str("segment", string(alarm.Segment)).Msg(alarm.String())
		}
		l.alarmed[key] = now
	}
}

func (l *eventLog) connect(c *ledger.Connection) {
	l.connection = *c
	if l.disconnected {
		l.disconnected = false
		l.log.Info().Msgf("connected to %s", c.Server)
	}
	entry := l.link(l.log.Debug()).Str("server", c.Server)
	for name, took := range map[string]*ledger.Micros{"dns_ms": c.DNS, "tcp_ms": c.TCP, "tls_ms": c.Handshake, "upgrade_ms": c.Upgrade} {
		if took != nil {
			entry.Float64(name, float64(took.Millis()))
		}
	}
	entry.Msg("connect")
}

func (l *eventLog) lost(loss *ledger.Loss) {
	amount := "some"
	if length := loss.End - loss.Start; length > 0 {
		amount = length.Duration().Round(time.Millisecond).String() + " of"
	}
	l.log.Warn().Msgf("lost %s audio at %v: %s", amount, loss.Start.Duration().Round(100*time.Millisecond), loss.Cause)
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
