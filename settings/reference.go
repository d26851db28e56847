package settings

import (
	"cmp"
	"fmt"
	"strings"
)

// Reference returns every setting as Markdown, a table for each group.
func Reference() string {
	var out strings.Builder
	var group Group
	for _, s := range Table {
		if s.Group != group {
			group = s.Group
			fmt.Fprintf(&out, "\n## %s\n\n| Setting | Default | Values | Acts on | `--vary` tries | Meaning |\n|---|---|---|---|---|---|\n", group)
		}
		sweep := strings.Join(Default().Sweep(s), ", ")
		switch {
		case s.Fixed:
			sweep = "-"
		case sweep == "":
			sweep = "your list"
		}
		fmt.Fprintf(&out, "| `%s` | %s | %s | %s | %s | %s |\n",
			s.Name, cmp.Or(s.Default, "-"), cmp.Or(s.limits, s.unit), cmp.Or(string(s.Segment), "-"), sweep, s.Help)
	}
	return out.String()
}
