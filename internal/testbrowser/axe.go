package testbrowser

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// axe is the source of axe-core, which make test-tools installs.
var axe = sync.OnceValues(func() ([]byte, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), ".tools", "axe.js"))
})

// NeedAxe skips a test that calls Audit if axe-core is not installed, or fails it if CI=true.
func NeedAxe(t testing.TB) {
	t.Helper()
	if _, err := axe(); err != nil {
		lack(t, "axe-core is missing; run make test-tools: "+err.Error())
	}
}

// Audit fails the test for each serious or critical finding of axe-core on the page as it stands.
func (p *Page) Audit(name string) {
	p.t.Helper()
	source, err := axe()
	if err != nil {
		p.t.Fatal(err)
	}
	if !Eval[bool](p, `"axe" in window`) {
		Eval[bool](p, string(source)+";true")
	}
	// Without preload: false, axe fetches the style sheets again.
	const findings = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
		.filter(v => ["serious", "critical"].includes(v.impact))
		.flatMap(v => v.nodes.map(node => v.id + " at " + node.target + ": " + node.failureSummary)))`
	for _, finding := range Eval[[]string](p, findings) {
		p.t.Errorf("%s: %s", name, finding)
	}
}
