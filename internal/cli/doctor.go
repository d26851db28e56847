package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"captions/internal/doctor"
	"captions/internal/report"
	"captions/internal/servers"
	"captions/live"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check everything before the show, with the flags you will use"}
	o := a.addListenFlags(cmd)
	format := o.format
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var findings []doctor.Finding
		failed := 0
		found := func(f doctor.Finding) {
			findings = append(findings, f)
			if f.Verdict == doctor.Fail {
				failed++
			}
			if *format == "text" {
				fmt.Fprint(a.stdout, report.Hanging(fmt.Sprintf("%-8s%-12s", f.Verdict, f.Check), f.Evidence))
				if f.Remedy != "" {
					fmt.Fprint(a.stdout, report.Hanging(fmt.Sprintf("%20s", "→ "), f.Remedy))
				}
			}
		}
		run := a.runOptions(cmd.Name(), live.Options{Input: o.path})
		doctor.Examine(cmd.Context(), &a.client, run, found)
		a.examineOutputs(cmd.Context(), &o.outputs, run, found)
		var err error
		if *format == "json" {
			err = printJSON(a.stdout, struct {
				Checks []doctor.Finding `json:"checks"`
			}{findings})
		}
		if failed > 0 {
			return fmt.Errorf("%s failed", report.Count(failed, "check"))
		}
		return err
	}
	return cmd
}

func (a *app) probeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "probe [SERVER…]", Short: "Time connecting to servers, and their round trips",
		Long: "Time connecting to each server, and its round trips. No speech is sent.\n" +
			"Without arguments it probes --server or --region if given, and else every server in the config file.",
	}
	format := formatFlag(cmd, "table", "json")
	pings := cmd.Flags().Uint("pings", 8, "round trips to time, four a second")
	a.addSettings(cmd, serverGroups...)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 && !cmd.Flags().Changed("server") && !cmd.Flags().Changed("region") {
			names = a.settings.ServerNames()
		}
		if len(names) == 0 {
			names = []string{""}
		}
		var probes []doctor.Probe
		var failures []error
		for _, name := range names {
			p := doctor.Probe{Server: name}
			if server, err := a.probeTarget(cmd.Context(), name, len(names)); err == nil {
				p = doctor.ProbeServer(cmd.Context(), server, int(*pings))
			} else if len(names) == 1 {
				return err
			} else {
				p.Error = err.Error()
			}
			probes = append(probes, p)
			if p.Error != "" {
				failures = append(failures, fmt.Errorf("%s: %s", p.Server, p.Error))
			}
		}
		return errors.Join(append(failures, a.printProbes(probes, *format))...)
	}
	return cmd
}

// probeTarget keeps one server's key and headers from the others.
func (a *app) probeTarget(ctx context.Context, name string, among int) (server *servers.Recognizer, err error) {
	set, find := a.settings, servers.Primary
	if among > 1 {
		set, err = set.Only(name)
		find = servers.Other
	} else if name != "" {
		set, err = set.With("server", name)
	}
	if err != nil {
		return nil, err
	}
	if server, err = find(set); err != nil {
		return nil, err
	}
	return server, a.pool.Start(ctx, a.host(), server)
}

func (a *app) printProbes(probes []doctor.Probe, format string) error {
	if format == "json" {
		return printJSON(a.stdout, struct {
			Servers []doctor.Probe `json:"servers"`
		}{probes})
	}
	var rows [][]string
	for _, p := range probes {
		rows = append(rows, []string{
			p.Server, p.Region, report.Millis(p.DNS), report.Millis(p.TCP), report.Millis(p.TLS), report.Millis(p.Upgrade),
			report.Millis(p.Ready), report.Millis(p.RoundTrip.P50), report.Millis(p.RoundTrip.Max), strconv.Itoa(p.RoundTrip.N),
		})
	}
	return report.Table(a.stdout, []string{"server", "region", "DNS ms", "TCP", "TLS", "upgrade", "ready", "ping p50", "max", "n"}, rows, 2)
}
