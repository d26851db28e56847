package servers

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"captions/internal/service"
	"captions/settings"
	"captions/transport"
)

// Service returns the one that the settings NAME-server, NAME-model and those of its key describe.
func Service(
	name string, s settings.Service, target transport.Target, path string,
) (_ *service.Service, err error) {
	if s.Address == "" {
		return nil, fmt.Errorf("this path needs --%s-server, which has no default; "+
			"give its address, such as %s://127.0.0.1:PORT", name, target.Kind)
	}
	if target.URL, err = transport.ParseURL(s.Address); err != nil {
		return nil, fmt.Errorf("--%s-server must be a whole address, such as %s://127.0.0.1:PORT", name, target.Kind)
	}
	key := strings.TrimSpace(os.Getenv(cmp.Or(s.KeyEnv, settings.ServiceKeyVariable(name))))
	switch {
	case s.KeyFile != "":
		if key, err = ReadKey(s.KeyFile); err != nil {
			return nil, fmt.Errorf("--%s-key-file: %w", name, err)
		}
	case s.KeyEnv != "" && key == "":
		return nil, fmt.Errorf("the variable that --%[1]s-key-env names is not set; "+
			"export it, or use --%[1]s-key-file", name)
	}
	return service.New(target, path, s.Model, key), nil
}
