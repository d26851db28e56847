package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"captions/internal/relay"
	"captions/internal/servers"
	"captions/internal/subtitle"
)

// relayFlags has what was given for each service. It is no setting, so that nothing stores or lists it.
type relayFlags []relayFlag

type relayFlag struct {
	relay.Service
	address, track string
}

func (f *relayFlag) flag() string     { return strings.ToLower(f.Name) }
func (f *relayFlag) variable() string { return "CAPTIONS_" + strings.ToUpper(f.Name) }

func (r *relayFlags) add(cmd *cobra.Command) {
	*r = relayFlags{{Service: relay.Zoom}, {Service: relay.YouTube}}
	for i := range *r {
		f := &(*r)[i]
		cmd.Flags().StringVar(&f.address, f.flag(), "", fmt.Sprintf(
			"send captions to %s: its caption `address`, or a file that holds it (default $%s)", f.Name, f.variable()))
		cmd.Flags().StringVar(&f.track, f.flag()+"-track", "",
			fmt.Sprintf("send %s this `language` of --translate instead of the original", f.Name))
	}
}

// openRelays returns a relay for each address that was given. It sends nothing.
func (a *app) openRelays(o *outputFlags) ([]*relay.Relay, error) {
	var relays []*relay.Relay
	for _, f := range o.relays {
		flag, address, track := "--"+f.flag(), cmp.Or(f.address, os.Getenv(f.variable())), f.track
		if address == "" && track != "" {
			return nil, usagef("%[1]s-track needs %[1]s", flag)
		} else if address == "" {
			continue
		}
		track, err := subtitle.FindTrack(cmp.Or(track, subtitle.Original), a.tracks())
		if track == subtitle.Both {
			return nil, usagef("%s-track: %s takes one language; name it", flag, f.Name)
		} else if err != nil {
			return nil, usagef("%s-track: %w", flag, err)
		}
		if !strings.Contains(address, "://") && !strings.ContainsAny(address, "?=&") {
			if address, err = servers.ReadKey(address); err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
		}
		r, err := relay.New(f.Service, address, track, a.log)
		if err != nil {
			return nil, usagef("%s: %w", flag, err)
		}
		relays = append(relays, r)
	}
	return relays, nil
}
