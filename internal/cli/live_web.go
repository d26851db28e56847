package cli

import (
	"fmt"
	"log"

	"github.com/spf13/cobra"

	"captions/internal/web"
)

// webFlags are the flags of the pages.
type webFlags struct{ web string }

// webShow is the pages' part of a show.
type webShow struct{ web *web.Server }

// addWeb declares --web, for a command that takes no arguments.
func (o *webFlags) addWeb(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.web, "web", "", "serve an overlay, an operator's page and metrics on this `address`")
	cmd.Flags().Lookup("web").NoOptDefVal = web.DefaultAddress
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		// The parser leaves an optional value that follows a space as an argument.
		if o.web == web.DefaultAddress && len(args) == 1 {
			o.web, args = args[0], nil
		}
		return cobra.NoArgs(cmd, args)
	}
}

func (s *show) attachWeb(o *webFlags) error {
	given := o.web
	address, err := web.Address(given)
	if err != nil {
		return usagef("--web %s: %w", given, err)
	}
	if s.web, err = web.Listen(address, log.New(s.log, "", 0)); err != nil {
		return fmt.Errorf("%w; choose another address, such as --web :8080", err)
	}
	s.feed.Attach(s.web, s.warnAbout("the web pages"))
	s.log.Info().Msgf("overlay: %[1]s  operator: %[1]soperator  metrics: %[1]smetrics", s.web.URL)
	if !s.web.Loopback {
		s.log.Warn().Msgf("--web %s is beyond loopback: anyone who can reach it can read the captions", given)
	}
	return nil
}

// closeWeb ends the pages, if there are any, once they have had the whole run.
func (s *show) closeWeb() error {
	if s.web == nil {
		return nil
	}
	return s.web.Close()
}
