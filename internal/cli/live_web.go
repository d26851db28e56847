package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"captions/internal/web"
	"captions/live"
)

// The token and the code are no settings, since a run's header keeps those.
const (
	tokenVariable = "CAPTIONS_OPERATOR_TOKEN"
	codeVariable  = "CAPTIONS_READER_CODE"
)

var (
	validToken = regexp.MustCompile(`^[!-~]{16,256}$`)
	validCode  = regexp.MustCompile(`^[\pL\pN_.-]{4,64}$`)
)

// webFlags are the flags of the pages.
type webFlags struct{ web, webURL, readerCode string }

// webShow is the pages' part of a show.
type webShow struct{ web *web.Server }

// addWeb declares --web and its companions, for a command that takes no arguments.
func (o *webFlags) addWeb(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.web, "web", "", "serve pages for readers, the operator and OBS, and metrics, on this `address`")
	flags.Lookup("web").NoOptDefVal = web.DefaultAddress
	flags.StringVar(&o.webURL, "web-url", "", "`URL` at which phones reach --web, if not this machine's own address")
	flags.StringVar(&o.readerCode, "reader-code", "", "`code` that the pages ask readers for; auto makes one up")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		// The parser leaves an optional value that follows a space as an argument.
		if o.web == web.DefaultAddress && len(args) == 1 {
			o.web, args = args[0], nil
		}
		if o.web == "" && o.webURL+o.readerCode != "" {
			return usagef("--web-url and --reader-code are for the pages; add --web")
		}
		return cobra.NoArgs(cmd, args)
	}
}

func (o *webFlags) webOptions() (options web.Options, err error) {
	options.Token, options.Code = os.Getenv(tokenVariable), cmp.Or(o.readerCode, os.Getenv(codeVariable))
	switch {
	case options.Token != "" && !validToken.MatchString(options.Token):
		return options, usagef("%s must be 16 to 256 ASCII characters, with no space", tokenVariable)
	case options.Code == "":
	case options.Code == "auto":
		options.Code = strings.ToLower(rand.Text()[:8])
	case !validCode.MatchString(options.Code):
		return options, usagef("--reader-code must be auto, or 4 to 64 letters, digits or hyphens")
	case strings.EqualFold(options.Code, options.Token):
		return options, usagef("--reader-code is the same as %s, and would give readers control", tokenVariable)
	}
	if o.webURL != "" {
		if options.Public, err = web.PublicURL(o.webURL); err != nil {
			return options, usagef("--web-url: %w", err)
		}
	}
	return options, nil
}

func (s *show) attachWeb(o *webFlags) error {
	address, err := web.Address(o.web)
	if err != nil {
		return usagef("--web %s: %w", o.web, err)
	}
	options, err := o.webOptions()
	if err != nil {
		return err
	}
	s.options.Control = cmp.Or(s.options.Control, new(live.Control))
	options.Apply, options.ErrorLog = s.options.Control.Apply, log.New(s.log, "", 0)
	if s.web, err = web.Listen(address, options); err != nil {
		return fmt.Errorf("%w; choose another address, such as --web :8080", err)
	}
	s.feed.Attach(s.web, s.warnAbout("the web pages"))
	s.printLinks(options.Token != "")
	if !s.web.Loopback && options.Code == "" {
		s.log.Warn().Msgf("--web %s is beyond loopback: anyone who can reach it can read the captions, "+
			"unless you give --reader-code", o.web)
	}
	return nil
}

// printLinks goes past the log, since the links carry secrets. A token that the user chose is left out.
func (s *show) printLinks(ownToken bool) {
	operator := s.web.OperatorLink()
	if ownToken {
		operator = s.web.URL + "operator?token=$" + tokenVariable
	}
	readers, reachable := s.web.ReadersLink()
	text := fmt.Sprintf("operator: %s\n overlay: %s  metrics: %smetrics\n readers: %s\n",
		operator, s.web.OverlayLink(), s.web.URL, readers)
	if !reachable {
		text += s.web.PhonesHint() + "\n"
	} else if code, err := web.NewQR(readers); err == nil && isTerminal(s.stderr) {
		text += code.Terminal()
	}
	fmt.Fprint(s.console, text)
}

// closeWeb ends the pages, if there are any, once they have had the whole run.
func (s *show) closeWeb() error {
	if s.web == nil {
		return nil
	}
	return s.web.Close()
}
