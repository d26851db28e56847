package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"captions/internal/suggest"
	"captions/transport"
)

// ServerNames lists the config file's servers.
func (s Set) ServerNames() []string { return slices.Sorted(maps.Keys(s.servers)) }

func (s Set) regions() []string {
	var regions []string
	for _, name := range s.ServerNames() {
		if region := s.servers[name]["region"]; region != "" && !slices.Contains(regions, region) {
			regions = append(regions, region)
		}
	}
	return regions
}

// Primary returns the settings with the chosen server's own filled in, so that
// Server is an address, a command or Builtin, and what to call that server.
func (s Set) Primary() (Set, string, error) {
	name := strings.ToLower(s.Server)
	// A region picks the server unless a source at least as strong names one.
	if regions := s.regions(); len(regions) > 0 && s.Region != "" && s.entries["region"].origin > s.entries["server"].origin {
		names := s.ServerNames()
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(s.servers[name]["region"], s.Region) })
		if i < 0 {
			return s, "", fmt.Errorf("no server in the config file has region %q; %s", s.Region, suggest.Hint(s.Region, regions))
		}
		name = names[i]
	}
	own, named := s.servers[name]
	if !named {
		return s, s.Public("server"), s.checkAddress()
	}
	s = s.copy()
	delete(s.entries, "server")
	for key, value := range own {
		setting, _ := Find(key) // checked when the file was read
		if err := s.put(setting, value, fromServer); err != nil {
			return s, "", err
		}
	}
	return s, name, s.checkAddress()
}

func (s Set) checkAddress() error {
	if s.Server == Builtin || s.Transport == "pipe" && s.Server != "" {
		return nil
	}
	_, err := transport.ParseURL(s.Server)
	if err == nil {
		return nil
	}
	if nearest, ok := suggest.Nearest(s.Server, append(s.ServerNames(), Builtin)); ok {
		return fmt.Errorf("no server is called %q; did you mean %s?", s.Public("server"), nearest)
	}
	return fmt.Errorf("server %q: %w", s.Public("server"), err)
}

// Only returns the settings for another server than the primary. It inherits
// no key, header, model or link.
func (s Set) Only(server string) (Set, error) {
	s = s.copy()
	for _, setting := range Table {
		if setting.perServer {
			s.reset(setting)
		}
	}
	return s.With("server", server)
}

// ForFallback is Only for the fallback server.
func (s Set) ForFallback() (Set, error) {
	other, err := s.Only(s.Fallback)
	if err == nil && s.Given("fallback-dialect") {
		return other.With("dialect", s.FallbackDialect)
	}
	return other, err
}

var profiles = map[string]transport.Link{
	"good": {Delay: 30 * ms, Jitter: 10 * ms, Rate: 20e6},
	"weak": {Delay: 200 * ms, Jitter: 120 * ms, Rate: 500e3},
}

// Link returns the emulated link: the profile, with any figure that the user gave in place of its own.
func (s Set) Link(seed uint64) transport.Link {
	link := profiles[s.NetProfile]
	link.Seed = seed
	if s.Given("net-delay") {
		link.Delay = s.NetDelay
	}
	if s.Given("net-jitter") {
		link.Jitter = s.NetJitter
	}
	if s.Given("net-rate") {
		link.Rate = s.NetRate
	}
	return link
}
