package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"captions/capture"
	"captions/internal/engine"
	"captions/internal/input"
	"captions/internal/report"
	"captions/settings"
)

func (a *app) setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "setup", Args: cobra.NoArgs,
		Short: "Download or repair the model and runtime, so that later runs need no network",
	}
	format := formatFlag(cmd, "text", "json")
	runtimeOnly := cmd.Flags().Bool("runtime-only", false, "leave out the Whisper model")
	platform := cmd.Flags().String("platform", "", "with --runtime-only, fetch for another system, such as windows/amd64")
	retime := cmd.Flags().Bool("retime", false, "time this machine again, for --preset auto")
	a.addSettings(cmd, settings.GroupModel)
	var subtitleFlags pflag.FlagSet
	addSettingFlags(&subtitleFlags, settings.GroupSubtitles)
	cmd.Flags().AddFlag(subtitleFlags.Lookup("speakers")) // it has a model of its own
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		files, preset, err := a.setup(cmd.Context(), *runtimeOnly, *retime, *platform)
		if err == nil && a.settings.Speakers.Local {
			err = engine.SetupVoices(cmd.Context(), a.host().EngineConfig(a.settings))
		}
		if err != nil {
			return err
		}
		if *format == "json" {
			return printJSON(a.stdout, struct {
				Preset  string `json:"preset,omitempty"`
				Model   string `json:"model,omitempty"`
				Runtime string `json:"runtime"`
				VAD     string `json:"vad"`
			}{preset, files.Model, files.Runtime, files.VAD})
		}
		if preset != "" {
			fmt.Fprintln(a.stdout, "preset: ", preset)
		}
		if files.Model != "" {
			fmt.Fprintln(a.stdout, "model:  ", files.Model)
		}
		_, err = fmt.Fprintf(a.stdout, "runtime: %s\nvad:     %s\n", files.Runtime, files.VAD)
		return err
	}
	return cmd
}

// setup also returns the preset that chose the models, if one did.
func (a *app) setup(
	ctx context.Context, runtimeOnly, retime bool, platform string,
) (files engine.Files, preset string, err error) {
	host, set := a.host(), a.settings
	host.Repair = true
	switch {
	case retime && (runtimeOnly || !set.AwaitsPick()):
		return files, "", usagef("--retime is for --preset auto; drop it, or the setting that chooses the model")
	case platform != "" && !runtimeOnly:
		return files, "", usagef("--platform needs --runtime-only; models are the same on every system")
	case runtimeOnly:
		files, err = engine.SetupRuntime(ctx, host.EngineConfig(set), platform)
		return files, "", err
	}
	if err := engine.RepairCache(ctx, host.EngineConfig(set)); err != nil {
		return files, "", err
	}
	if set.AwaitsPick() {
		if set, err = host.SetupAuto(ctx, set, retime); err != nil {
			return files, "", err
		}
	}
	if !set.Given("model") {
		preset = set.PresetInEffect()
	}
	files, err = engine.Setup(ctx, host.EngineConfig(set))
	return files, preset, err
}

const systemHint = `--device system captions what this computer plays. For both sides of a call:
  captions live --device Me=default --device Call=system`

func (a *app) devicesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "devices", Short: "List the audio inputs", Args: cobra.NoArgs}
	format := formatFlag(cmd, "table", "json")
	outputs := cmd.Flags().Bool("outputs", false, "list the outputs instead")
	cmd.RunE = func(*cobra.Command, []string) error {
		all, err := capture.Devices(input.HostLog(a.log))
		if err != nil {
			return err
		}
		devices, rows := []listedDevice{}, [][]string{}
		for _, d := range all {
			listed := listedDevice{d.Index, d.Name, d.HostAPI, d.Inputs, d.DefaultRate, d.DefaultInput, d.System}
			if *outputs {
				listed.Channels, listed.Default = d.Outputs, d.DefaultOutput
			}
			if listed.Channels > 0 {
				devices, rows = append(devices, listed), append(rows, listed.row())
			}
		}
		switch {
		case *format == "json":
			return printJSON(a.stdout, devices)
		case len(devices) == 0:
			_, err := fmt.Fprintln(a.stdout, "No such device was found. Connect one, or caption a file with --input.")
			return err
		}
		err = report.Table(a.stdout, []string{"index", "name", "host API", "default", "channels", "rate"}, rows, 4)
		if err == nil && !*outputs {
			_, err = fmt.Fprintln(a.stdout, systemHint)
		}
		return err
	}
	return cmd
}

type listedDevice struct {
	Index    int    `json:"index"`
	Name     string `json:"name"`
	HostAPI  string `json:"host_api"`
	Channels int    `json:"channels"`
	Rate     int    `json:"rate"`
	Default  bool   `json:"default"`
	System   bool   `json:"system,omitempty"`
}

func (d listedDevice) row() []string {
	isDefault := ""
	if d.Default {
		isDefault = "yes"
	} else if d.System {
		isDefault = capture.SystemAudio
	}
	return []string{strconv.Itoa(d.Index), d.Name, d.HostAPI, isDefault, strconv.Itoa(d.Channels), strconv.Itoa(d.Rate)}
}

func (a *app) settingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "settings", Short: "Print every setting as it stands, as a config file", Args: cobra.NoArgs}
	format := formatFlag(cmd, "toml", "markdown")
	a.addRunFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *format == "markdown" {
			_, err := fmt.Fprint(a.stdout, settings.Reference())
			return err
		}
		for _, setting := range settings.Table {
			line := a.settings.TOML(setting.Name)
			if !a.settings.Given(setting.Name) || setting.Secret {
				line = "# " + line
			}
			if _, err := fmt.Fprintf(a.stdout, "# %s\n%s\n", setting.Help, line); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
