package settings

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"captions/ledger"
)

// GroupTranslation holds the settings of further tracks.
const GroupTranslation Group = "Translation"

// Translation holds the settings of GroupTranslation. The Service's address is Builtin unless a chat server is named.
type Translation struct {
	Service
	tracks string
}

// Tracks returns the codes of the languages to translate into.
func (t Translation) Tracks() []string { return strings.Fields(t.tracks) }

// Builtin reports whether the translator is Whisper, not a chat server.
func (t Translation) Builtin() bool { return t.Address == Builtin || t.Address == "" }

const (
	noTracks   = "off"
	mostTracks = 8
)

var translationTable = func() []Setting {
	table := service("translate", "", func(v *Values) *Service { return &v.Translation.Service })
	table[0].Default = Builtin
	table[0].Help = "address of a server of /v1/chat/completions; the built-in translator writes only English"
	table[1].Help = "the built-in translator's model, named as for --model (default small); " +
		"or that server's name for one"
	table = slices.Insert(table, 0, Setting{
		Name: "translate", Default: noTracks, Sweep: []string{noTracks, "en"},
		Help: "languages to translate into, such as en or de,zh; each is a track beside the original",
		kind: kind{unit: "languages", parse: parseTracks},
	})
	for i := range table {
		table[i].Group, table[i].InEffect = GroupTranslation, WithTranslation
		if !table[i].Fixed {
			table[i].Segment = ledger.TranslationSegment
		}
	}
	table[0].InEffect = AnyServer
	return table
}()

func parseTracks(v *Values, text string) (string, error) {
	v.Translation.tracks = ""
	given := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", ，", r) })
	if len(given) == 0 || strings.EqualFold(text, noTracks) {
		return noTracks, nil
	}
	var tracks []string
	for _, code := range given {
		tag, err := language.Parse(code)
		base, _, _ := tag.Raw()
		if err != nil || base.String() == "und" || display.English.Languages().Name(base) == "" {
			return "", fmt.Errorf("%q is no language code; give codes such as en, de, zh or zh-Hant, or off", code)
		}
		if !slices.Contains(tracks, tag.String()) {
			tracks = append(tracks, tag.String())
		}
	}
	if len(tracks) > mostTracks {
		return "", fmt.Errorf("that is %d languages; give at most %d", len(tracks), mostTracks)
	}
	v.Translation.tracks = strings.Join(tracks, " ")
	return strings.Join(tracks, ","), nil
}
