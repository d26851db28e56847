package hanzi

import "testing"

func TestScripts(t *testing.T) {
	for _, c := range []struct{ simplified, traditional string }{
		{"我发现头发很干净", "我發現頭髮很乾淨"},
		{"他为了吃面条站在里面", "他為了吃麵條站在裡面"},
		{"乾隆 and 3 cafés。", "乾隆 and 3 cafés。"},
		{"", ""},
	} {
		for _, text := range []string{c.simplified, c.traditional} {
			if got := Simplified(text); got != c.simplified {
				t.Errorf("Simplified(%s) = %s, want %s", text, got, c.simplified)
			}
			if got := Traditional(text); got != c.traditional {
				t.Errorf("Traditional(%s) = %s, want %s", text, got, c.traditional)
			}
		}
	}
}

func TestMarksBesideChineseAreFullWidth(t *testing.T) {
	for text, want := range map[string]string{
		"你好,世界. 好 吗?":               "你好，世界。好，吗？",
		"涨了3.5%,共1,000元":            "涨了3.5%，共1,000元。",
		"Hi, all. 你好! See you, Li.": "Hi, all. 你好！See you, Li.",
	} {
		if got := Close(Punctuate(text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
