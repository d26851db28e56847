// Package publicapi_test holds every public package to two rules. It finds
// their names itself, so a new one cannot be forgotten.
package publicapi_test

import (
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"captions/internal/testcache"
)

// publicNames returns what the module's importable packages export.
func publicNames(t *testing.T) []types.Object {
	testcache.Watch(t, "../..")
	list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", "captions/...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var names []types.Object
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) < 3 || fields[1] == "main" || strings.Contains(fields[0], "/internal/") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(fields[2]) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(fields[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				names = append(names, pkg.Scope().Lookup(name))
			}
		}
	}
	if len(names) < 100 {
		t.Fatalf("found only %d public names", len(names))
	}
	return names
}

// members returns a type's exported methods and fields, promoted ones included.
func members(typ types.Type) []types.Object {
	var all []types.Object
	if !types.IsInterface(typ) {
		all = fields(typ)
		typ = types.NewPointer(typ)
	}
	for method := range types.NewMethodSet(typ).Methods() {
		if method.Obj().Exported() {
			all = append(all, method.Obj())
		}
	}
	return all
}

func fields(typ types.Type) []types.Object {
	var all []types.Object
	if s, ok := typ.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Exported() {
				all = append(all, field)
			} else if field.Embedded() {
				all = append(all, fields(field.Type())...)
			}
		}
	}
	return all
}

func TestNoPublicNameShowsAnInternalType(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the module")
	}
	check := func(name string, typ types.Type) {
		if text := types.TypeString(typ, nil); strings.Contains(text, "captions/internal/") {
			t.Errorf("%s is %s", name, text)
		}
	}
	for _, object := range publicNames(t) {
		name, typ := object.Pkg().Name()+"."+object.Name(), types.Unalias(object.Type())
		check(name, typ)
		if _, isType := object.(*types.TypeName); !isType {
			continue
		}
		if _, isStruct := typ.Underlying().(*types.Struct); !isStruct {
			check(name, typ.Underlying())
		}
		for _, member := range members(typ) {
			check(name+"."+member.Name(), member.Type())
		}
	}
}

// callList returns the source of the table that testdata/zero works through.
func callList(names []types.Object) string {
	var imports, entries strings.Builder
	aliases := map[string]string{}
	add := func(object types.Object, format string) {
		path := object.Pkg().Path()
		if aliases[path] == "" {
			aliases[path] = fmt.Sprint("p", len(aliases))
			fmt.Fprintf(&imports, "import %s %q\n", aliases[path], path)
		}
		spell := func(pkg string) string { return fmt.Sprintf(format, pkg+"."+object.Name()) }
		fmt.Fprintf(&entries, "{%q, %s},\n", spell(object.Pkg().Name()), spell(aliases[path]))
	}
	for _, object := range names {
		generic, canBeGeneric := object.Type().(interface{ TypeParams() *types.TypeParamList })
		if canBeGeneric && generic.TypeParams().Len() > 0 {
			continue // it cannot be named without type arguments
		}
		_, isType := object.(*types.TypeName)
		_, isFunc := object.Type().(*types.Signature)
		if !isType && isFunc {
			add(object, "%s")
		}
		if isType && !types.IsInterface(object.Type()) {
			for _, member := range members(object.Type()) {
				if _, isMethod := member.(*types.Func); isMethod {
					add(object, "(*%s)."+member.Name())
				}
			}
		}
	}
	return "package zero\n" + imports.String() + "var calls = []call{\n" + entries.String() + "}\n"
}

func TestNoZeroValuePanics(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	dir := t.TempDir()
	source, overlay := filepath.Join(dir, "calls_test.go"), filepath.Join(dir, "overlay.json")
	place, err := filepath.Abs("testdata/zero/calls_test.go")
	if err != nil {
		t.Fatal(err)
	}
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{place: source}})
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range map[string]string{source: callList(publicNames(t)), overlay: string(replace)} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	test := exec.Command("go", "test", "-vet=off", "-count=1", "-overlay", overlay, "./testdata/zero")
	if out, err := test.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
