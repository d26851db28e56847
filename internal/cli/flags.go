package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"captions/internal/report"
	"captions/internal/suggest"
	"captions/settings"
)

// serverGroups are the settings of a command that talks to a recognizer.
var serverGroups = []settings.Group{settings.GroupModel, settings.GroupSpeech, settings.GroupServer, settings.GroupLoad}

// addRunFlags gives cmd every setting of a run.
func (a *app) addRunFlags(cmd *cobra.Command) {
	a.addSettings(cmd, settings.RunGroups...)
	cmd.Flags().BoolVar(&a.dumpWire, "dump-wire", false, "print every frame to and from the server on stderr")
}

func (a *app) addSettings(cmd *cobra.Command, groups ...settings.Group) {
	addSettingFlags(cmd.Flags(), groups...)
	for _, setting := range settings.In(groups...) {
		if setting.Choices() != nil {
			complete(cmd, setting.Name, setting.Choices())
		}
	}
}

func complete(cmd *cobra.Command, flag string, choices []string) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // the flag was declared a line earlier
	}
}

// choiceFlag declares a flag that takes one of choices, the first by default.
func choiceFlag(cmd *cobra.Command, name, help string, choices ...string) *string {
	value := &choiceValue{value: choices[0], choices: choices}
	cmd.Flags().Var(value, name, help+": "+strings.Join(choices, ", "))
	complete(cmd, name, choices)
	return &value.value
}

func formatFlag(cmd *cobra.Command, choices ...string) *string {
	return choiceFlag(cmd, "format", "output", choices...)
}

type choiceValue struct {
	value   string
	choices []string
}

func (c *choiceValue) String() string { return c.value }
func (c *choiceValue) Type() string   { return "choice" }

func (c *choiceValue) Set(text string) error {
	c.value = strings.ToLower(text)
	if !slices.Contains(c.choices, c.value) {
		return errors.New(suggest.Hint(text, c.choices))
	}
	return nil
}

// durationFlag declares a flag for a duration that is not negative. Its default is *value.
func durationFlag(cmd *cobra.Command, value *time.Duration, name, help string) {
	cmd.Flags().Var((*durationValue)(value), name, help)
}

type durationValue time.Duration

func (d *durationValue) String() string { return time.Duration(*d).String() }
func (d *durationValue) Type() string   { return "duration" }

func (d *durationValue) Set(text string) error {
	value, err := settings.ParseDuration(text)
	if value < 0 {
		return errors.New("it cannot be negative")
	}
	*d = durationValue(value)
	return err
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if nearest, ok := suggest.Nearest(unknown.GetSpecifiedName(), names); ok {
			return fmt.Errorf("unknown flag --%s; did you mean --%s?", unknown.GetSpecifiedName(), nearest)
		}
	}
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// needsSubcommand is the action of a command that only groups others.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	if len(args) == 0 {
		return usagef("'%s' needs one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
	}
	return usagef("'%s' has no command %q; %s", cmd.CommandPath(), args[0], suggest.Hint(args[0], names))
}

// groupFlagsInHelp lists a command's own flags first, then its settings under their headings.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", func(flags *pflag.FlagSet) string {
		usages := func(group string) string {
			subset := pflag.NewFlagSet(group, pflag.ContinueOnError)
			flags.VisitAll(func(f *pflag.Flag) {
				if strings.Join(f.Annotations[groupAnnotation], "") == group {
					subset.AddFlag(f)
				}
			})
			return subset.FlagUsagesWrapped(report.Width)
		}
		text := usages("")
		for _, group := range settingGroups() {
			if list := usages(string(group)); list != "" {
				text += "\n" + string(group) + ":\n" + list
			}
		}
		return text
	})
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".LocalFlags.FlagUsages", "groupedFlags .LocalFlags"))
}
