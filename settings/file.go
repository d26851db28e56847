package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"captions/asr"
	"captions/internal/suggest"
)

const maxFileSize = 1 << 20

// DefaultFile returns where the config file is looked for.
func DefaultFile() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "captions", "config.toml")
}

// Load returns the defaults under the config file under the environment.
// Without a path it reads $CAPTIONS_CONFIG, or DefaultFile if that exists.
func Load(path string) (Set, error) {
	s := Default()
	if path == "" {
		path = os.Getenv("CAPTIONS_CONFIG")
	}
	optional := path == ""
	if optional {
		path = DefaultFile()
	}
	if err := s.readFile(path); err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
		return s, fmt.Errorf("config file %s: %w", path, err)
	}
	for _, setting := range Table {
		if value := os.Getenv(setting.Variable()); value != "" {
			if err := s.put(setting, value, fromEnvironment); err != nil {
				return s, fmt.Errorf("%s: %w", setting.Variable(), err)
			}
		}
	}
	return s, nil
}

// configFile reads one file into a Set.
type configFile struct {
	toml.MetaData
	dir string
	set *Set
}

func (s *Set) readFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return errors.New("over 1 MiB; is it the right file?")
	}
	var top map[string]toml.Primitive
	meta, err := toml.Decode(string(data), &top)
	if parse, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("line %d: %s; the file must be TOML in UTF-8, with text and durations in quotes", parse.Position.Line, parse.Message)
	} else if err != nil {
		return err
	}
	return (&configFile{meta, filepath.Dir(path), s}).read(top)
}

func (f *configFile) read(top map[string]toml.Primitive) error {
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		name := normalName(key)
		if seen[name] {
			return fmt.Errorf("%s is set twice; keep one", name)
		}
		seen[name] = true
		var err error
		switch name {
		case "servers":
			err = f.readServers(key, top[key])
		case "rules":
			err = f.PrimitiveDecode(top[key], &f.set.Rules)
		case "custom":
			f.set.Custom = &asr.Custom{}
			err = f.PrimitiveDecode(top[key], f.set.Custom)
		default:
			_, err = f.readSetting(f.set, key, top[key], key)
		}
		if err != nil {
			return err
		}
	}
	if err := f.checkTableKeys(); err != nil {
		return err
	}
	return checkRules(f.set.Rules)
}

// readSetting stores the value at keyPath into a set, under the given name.
func (f *configFile) readSetting(into *Set, name string, raw toml.Primitive, keyPath ...string) (Setting, error) {
	kind := f.Type(keyPath...)
	if kind == "Hash" || kind == "ArrayHash" || kind == "" {
		return Setting{}, fmt.Errorf("there is no table [%s]; settings stand at the top of the file, and the tables are [servers.NAME], [[rules]] and [custom]", name)
	}
	setting, err := Find(name)
	if err != nil {
		return setting, err
	}
	var value scalar
	if kind == "Array" && setting.repeats {
		var lines []string
		err = f.PrimitiveDecode(raw, &lines)
		value = scalar(strings.Join(lines, "\n"))
	} else {
		err = f.PrimitiveDecode(raw, &value)
	}
	if err != nil {
		return setting, fmt.Errorf("%s takes a single value", setting.Name)
	}
	if setting.unit == "path" && value != "" {
		value = scalar(f.locate(string(value)))
	}
	return setting, into.put(setting, string(value), fromFile)
}

// locate reads a path as the file's author meant it, wherever captions is run.
func (f *configFile) locate(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

// scalar is a string, number or boolean, as text.
type scalar string

func (s *scalar) UnmarshalText(text []byte) error {
	*s = scalar(text)
	return nil
}

func (f *configFile) readServers(key string, raw toml.Primitive) error {
	var servers map[string]map[string]toml.Primitive
	if err := f.PrimitiveDecode(raw, &servers); err != nil {
		return errors.New(`write each server as a table: [servers.NAME], then url = "…"`)
	}
	f.set.servers = map[string]map[string]string{}
	for name, table := range servers {
		own, scratch := map[string]string{}, Default()
		for field, value := range table {
			alias := field
			if normalName(field) == "url" {
				alias = "server"
			}
			setting, err := f.readSetting(&scratch, alias, value, key, name, field)
			if err == nil && !setting.perServer && setting.Group != GroupSpeech {
				err = fmt.Errorf("%s does not belong to a server; move it above the first table", setting.Name)
			}
			if err != nil {
				return fmt.Errorf("[servers.%s]: %w", name, err)
			}
			own[setting.Name] = scratch.Text(setting.Name)
		}
		if own["server"] == "" {
			return fmt.Errorf(`[servers.%s] has no address; add url = "ws://HOST:PORT"`, name)
		}
		f.set.servers[strings.ToLower(name)] = own
	}
	return nil
}

// checkTableKeys names a key of [[rules]] or [custom] that nothing read.
func (f *configFile) checkTableKeys() error {
	tables := map[string]reflect.Type{"rules": reflect.TypeFor[Rule](), "custom": reflect.TypeFor[asr.Custom]()}
	for _, key := range f.Undecoded() {
		if table, ok := tables[normalName(key[0])]; ok && len(key) > 1 {
			var known []string
			for field := range table.Fields() {
				known = append(known, field.Tag.Get("toml"))
			}
			return fmt.Errorf("[%s] has no key %q; %s", key[0], key[1], suggest.Hint(key[1], known))
		}
	}
	return nil
}

// TOML returns the named settings as the lines of a config file, without keys.
func (s Set) TOML(names ...string) string {
	var out strings.Builder
	for _, name := range names {
		value := s.Public(name)
		if _, err := strconv.ParseFloat(value, 64); err != nil && value != "true" && value != "false" {
			quoted, _ := toml.Marshal(value) // a string always has a TOML form
			value = string(quoted)
		}
		fmt.Fprintf(&out, "%s = %s\n", name, value)
	}
	return out.String()
}
