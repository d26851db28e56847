package setup

import (
	"maps"
	"slices"

	"captions/asr"
	"captions/internal/record"
	"captions/internal/voice"
	"captions/ledger"
	"captions/settings"
)

// Groups are the settings of a conversation.
var Groups = []settings.Group{
	settings.GroupVoice, settings.GroupInput, settings.GroupModel, settings.GroupSpeech,
	settings.GroupServer, settings.GroupLoad, settings.GroupRecovery,
}

// Unused lists the settings in Groups that mean nothing to a conversation.
var Unused = []string{"streams", "fallback", "fallback-dialect"}

// describe returns the header that captions would have, with the conversation's own settings added.
func describe(job *Job, cfg *voice.Config, found record.Conditions) ledger.Header {
	set, info := job.Settings, found.Info
	if cfg.Realtime == nil {
		found.Chunk = cfg.Cascade.Captioning.Chunk
	} else {
		found.Server = nil
	}
	h := record.Describe(ledger.Header{
		Command: job.Command, Build: ledger.Build{Version: job.Version}, RealTime: true,
		Label: job.Label, Experiment: job.Experiment, Warm: job.Warm,
	}, found)
	if found.Server != nil && !job.Warm {
		for _, warning := range record.Unheeded(&h, found.Server.Settings) {
			job.Host.Log.Warn().Msg(warning)
		}
	}

	effective := map[string]string{"output": cfg.Player.Speaker.Name}
	if cfg.Realtime != nil {
		h.Server, h.Dialect, h.Transport, h.Model = cfg.Realtime.String(), asr.OpenAIRealtime.Name, "ws", cfg.Realtime.Model
		h.TLS, h.Loopback = cfg.Realtime.Secure(), cfg.Realtime.Loopback()
		maps.Copy(effective, record.LinkSettings(set.Link(job.Seed)))
		maps.Copy(effective, info.Effective)
	}
	for _, setting := range settings.Table {
		value, readBack := effective[setting.Name]
		switch {
		case !slices.Contains(Groups, setting.Group) || slices.Contains(Unused, setting.Name):
			delete(h.Settings, setting.Name)
		case readBack:
			h.Settings[setting.Name] = ledger.Setting{Requested: set.Public(setting.Name), Effective: new(setting.Public(value))}
		case setting.Group == settings.GroupVoice:
			h.Settings[setting.Name] = ledger.Setting{Requested: set.Public(setting.Name), Effective: new(set.Public(setting.Name))}
		}
	}
	return h
}
