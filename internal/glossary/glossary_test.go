package glossary_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"captions/internal/glossary"
)

func parse(t testing.TB, text string) *glossary.Glossary {
	t.Helper()
	g, err := glossary.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// A bar parts the lines of a text.
func TestRewrite(t *testing.T) {
	for _, c := range []struct{ entries, heard, want string }{
		{"Kubernetes", "KUBERNETES, kubernetes's (kubernetes) kuberneteses",
			"Kubernetes, Kubernetes's (Kubernetes) kuberneteses"},
		{"Siobhán, GitHub, GPT4", "siobhan uses git hub and gpt-4", "Siobhán uses GitHub and GPT4"},
		{"Siobha\u0301n", "SIOBHÁN", "Siobha\u0301n"},
		{"Résumé\nresume", "Resume the résumé", "resume the Résumé"},
		{"Don\nAnna", "don't, don. d’anna", "don't, Don. d’Anna"},
		{"C++\n.NET\nNode.js", "c, c++, the net, .net, node js", "c, C++, the net, .NET, Node.js"},
		{"Yahoo!", "yahoo! yahoo is yahoo.", "Yahoo! Yahoo! is Yahoo."},
		{"Ann Lee", "ann, lee and ann lee", "ann, lee and Ann Lee"},
		{"3 => three", "3.5 or 3.", "3.5 or three."},
		{"cooper netties => Kubernetes", "Cooper-Netties? Cooper, netties. Cooper. Netties",
			"Kubernetes? Kubernetes. Cooper. Netties"},
		{"dr smith => Dr. Smyth", "Ask Dr. Smith.", "Ask Dr. Smyth."},
		{"gonna => going to", "Gonna go. Gonna, I Gonna", "Going to go. Going to, I going to"},
		{"a => 1\na b => 2\na b c d => 4", "a b c a b c d a", "2 c 4 1"},
		{"a => b\nb => a\nb => c", "a b", "b c"},
		{"Smith => John Smith", "Smith is john smith", "John Smith is John Smith"},
		{"one two three four five => x", "One, two. Three four five!", "X!"},
		{"ass => ***", "Ass! A class assassin, ass-kicking", "***! A class assassin, ***-kicking"},
		{"酷博内提斯 =》 Kubernetes", "用酷博内提斯。API酷 博 内 提 斯", "用Kubernetes。API Kubernetes"},
		{"气象 => 氣象\nDocker", "天气，象棋，气象用docker看", "天气，象棋，氣象用Docker看"},
		{"操 => *\n操作", "操作，操", "操作，*"},
		{"cooper netties => Kubernetes", "we use cooper|netties daily", "we use|Kubernetes daily"},
		{"New York City", "in new|york|city now", "in New|York|City now"},
		{"张三丰 => 张三峰", "我是张三|丰啊", "我是张三|峰啊"},
	} {
		written, _ := parse(t, c.entries).Rewrite(strings.Split(c.heard, "|")...)
		if got := strings.Join(written, "|"); got != c.want {
			t.Errorf("%q with %q is %q, want %q", c.heard, c.entries, got, c.want)
		}
	}
}

// Rewriting line by line, with only the unsettled lines kept, gives what the whole text does.
func TestWhereLinesEndChangesNoWord(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func(most int) string {
			words := make([]string, 1+random.IntN(most))
			for i := range words {
				words[i] = string(rune('a' + random.IntN(3)))
			}
			return strings.Join(words, " ")
		}
		g := parse(t, fmt.Sprintf("%s => X\n%s => %s Y\n%s => Z", some(6), some(3), some(2), some(4)))
		var all, open, got []string
		for range 8 {
			all = append(all, some(4))
			got, open = got[:len(got)-len(open)], append(open, all[len(all)-1])
			written, settled := g.Rewrite(open...)
			got, open = append(got, written...), open[settled:]
		}
		want, _ := g.Rewrite(strings.Join(all, " "))
		if !slices.Equal(strings.Fields(strings.Join(got, " ")), strings.Fields(want[0])) {
			t.Fatalf("seed %d: %q with %v gave %q, want %q", seed, all, g.Entries(), got, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"a -> b": "no arrow", "a\tb": "no arrow", "a => b => c": "two arrows",
		"=> b": "no word", "a =>": "nothing follows",
		"Jos\xe9": "UTF-8", "a\x00b": "control", "a => \x1b[2J": "control",
	} {
		if _, err := glossary.Parse("# names\r\n\r\n" + line); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func TestAFileAsPeopleSaveItIsReadAndAddedTo(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("José\r\na => b")
	for _, text := range []string{"José\na => b\n", "\ufeffJosé\r\n\r\n a=>b", "José\ra\t=>\tb\r", utf16} {
		file := glossary.File{Path: filepath.Join(t.TempDir(), "terms")}
		if err := os.WriteFile(file.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if err := file.Append("张三"); err != nil {
				t.Fatal(err)
			}
		}
		g, err := file.Load()
		want := []glossary.Entry{{Written: "José"}, {Heard: "a", Written: "b"}, {Written: "张三"}}
		if err != nil || !slices.Equal(g.Entries(), want) {
			t.Errorf("%q: got %v, %v", text, g, err)
		}
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	file := glossary.File{Path: filepath.Join(t.TempDir(), "terms")}
	if err := os.WriteFile(file.Path, make([]byte, 4<<20+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := file.Load(); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkGlossary(b *testing.B) {
	const line = "So the term1 word1 that we use on most days, and the one that follows it, are both in here somewhere."
	for _, entries := range []int{10, 150_000} {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "term%d word%d => T%d\n", i, i%100, i)
		}
		g := parse(b, text.String())
		b.Run(fmt.Sprint("read/", entries), func(b *testing.B) {
			for b.Loop() {
				parse(b, text.String())
			}
		})
		b.Run(fmt.Sprint("rewrite/", entries), func(b *testing.B) {
			for b.Loop() {
				g.Rewrite(line)
			}
		})
	}
}
