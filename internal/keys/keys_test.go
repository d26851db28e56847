package keys_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"captions/internal/keys"
	"captions/ledger"
)

type desk struct {
	keys.Keys
	edits   []ledger.Edit
	prompt  string
	cursor  int
	refusal error
}

func newDesk(columns int) *desk {
	d := &desk{}
	d.Apply = func(e ledger.Edit) error {
		if strings.HasSuffix(e.Text, "=>") {
			return errors.New("unfinished")
		}
		d.edits = append(d.edits, e)
		return nil
	}
	d.Prompt = func(text string, cursor int) { d.prompt, d.cursor = text, cursor }
	d.Columns, d.Refused = func() int { return columns }, func(err error) { d.refusal = err }
	d.final(3, "1", "one two")
	d.final(5, "2", "你好世界")
	return d
}

func (d *desk) final(utterance int, speaker, text string) {
	d.Follow(&ledger.Update{Caption: &ledger.Caption{
		Utterance: utterance, Text: text, Final: true, Detail: ledger.Detail{Speaker: speaker},
	}})
}

func (d *desk) typeIn(reads ...string) {
	for _, read := range reads {
		_, _ = d.Write([]byte(read))
	}
}

func TestKeysMakeEdits(t *testing.T) {
	type edits = []ledger.Edit
	for typed, want := range map[string]edits{
		"pPｃ":                        {{Kind: "pause"}, {Kind: "resume"}, {Kind: "clear"}},
		"e\x1b[D\x7f视\r":             {{Kind: "correct", Utterance: 5, Text: "你好视界"}},
		"e\x1b[A\x1b[A\x17pc\x01x\n": {{Kind: "correct", Utterance: 3, Text: "xone pc"}},
		"dxx\x1bOA\r":                {{Kind: "remove", Utterance: 3, Text: "one two"}},
		"n\x1b[AAnne\u0301\x7f\r":    {{Kind: "name", Speaker: "1", Text: "Ann"}},
		"ta =>\r b\r":                {{Kind: "term", Text: "a => b"}},
		"exyz\x1bt\r\x1b[15~\x1b[C":  nil,
	} {
		d := newDesk(80)
		if d.typeIn(typed); !reflect.DeepEqual(d.edits, want) || d.cursor >= 0 {
			t.Errorf("%q made %+v, want %+v; the prompt is %q", typed, d.edits, want, d.prompt)
		}
	}
}

func TestNewCaptionsLeaveACorrectionAlone(t *testing.T) {
	d := newDesk(80)
	d.typeIn("e", "啊"[:1])
	d.final(6, "1", "three")
	d.typeIn("啊"[1:])
	if want := "edit (↑↓ line, Esc): 你好世界啊"; d.prompt != want || d.cursor != 31 {
		t.Errorf("the prompt is %q with the cursor at %d", d.prompt, d.cursor)
	}
	if d.typeIn("\r"); len(d.edits) != 1 || d.edits[0].Utterance != 5 {
		t.Errorf("got %+v", d.edits)
	}
}

func TestPauseFromElsewhereTurnsTheKey(t *testing.T) {
	d := newDesk(80)
	d.Follow(&ledger.Update{Event: ledger.Event{Edit: &ledger.Edit{Kind: ledger.EditPause}}})
	hint := d.prompt
	if d.typeIn("p"); !strings.Contains(hint, "p resume") || d.edits[0].Kind != ledger.EditResume {
		t.Errorf("the hint %q led to %+v", hint, d.edits)
	}
}

func TestThePromptAlwaysFitsItsLine(t *testing.T) {
	presses := []string{"a", " ", "界", "👩‍💻", "\u0301",
		"\x1b[D", "\x1b[C", "\x1bb", "\x1bf", "\x7f", "\x01", "\x05", "\xff"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		columns := 20 + random.IntN(60)
		d := newDesk(columns)
		d.typeIn("e")
		for range 200 {
			d.typeIn(presses[random.IntN(len(presses))])
			if width := uniseg.StringWidth(d.prompt); width >= columns || d.cursor > width ||
				!utf8.ValidString(d.prompt) {
				t.Fatalf("seed %d: %q with the cursor at %d, in %d columns", seed, d.prompt, d.cursor, columns)
			}
		}
	}
}
