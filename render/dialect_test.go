package render

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// deployDialect declares an App with a Deploy object, in any file called *.deploy.yaml.
type deployDialect struct{}

func (d deployDialect) find(r *reader, dir string) ([]declarationFile, error) {
	entries, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	var found []declarationFile
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if !d.isDeclarationFile(dir, name) {
			continue
		}
		content, err := r.read(name)
		if err != nil {
			return nil, err
		}
		found = append(found, declarationFile{name: name, content: content})
	}
	return found, nil
}

func (deployDialect) isDeclarationFile(dir, file string) bool {
	return path.Dir(file) == dir && strings.HasSuffix(file, ".deploy.yaml")
}

func (deployDialect) apps(_ *reader, dir string, document manifest.Document) ([]App, error) {
	fields, _ := document.Value.(map[string]any)
	u := unstructured.Unstructured{Object: fields}
	if u.GetKind() != "Deploy" {
		return nil, nil
	}
	if u.GetName() == "" {
		return nil, errors.New("the Deploy has no name")
	}
	folder, _ := fields["folder"].(string)
	app := App{Name: u.GetName(), Spec: AppSpec{Path: path.Join(dir, folder)}}
	if folder == "" {
		app.Err = errors.New("folder is missing")
	}
	return []App{app}, nil
}

func (deployDialect) pools(string, declarationFile) ([]Pool, error) { return nil, nil }

func deployObject(name, folder string) string {
	return fmt.Sprintf("{apiVersion: deploy.example/v1, kind: Deploy, metadata: {name: %q}, folder: %q}\n", name, folder)
}

// linklessFiles is a source with no links.
type linklessFiles struct{ fstest.MapFS }

func (linklessFiles) Digest(string) string                { return "" }
func (linklessFiles) Resolve(name string) (string, error) { return name, nil }

func sourceWith(contents map[string]string) linklessFiles {
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return linklessFiles{files}
}

func printApps(apps []App, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, app := range apps {
		line := fmt.Sprintf("%s in %s from %q", app.Name, app.Spec.Path, app.Position)
		if app.Err != nil {
			line += " fails: " + app.Err.Error()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestAnotherDialectListsAppsByTheSameRules(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"each App has its position, and fails alone": {
			files: map[string]string{
				"env/a.deploy.yaml": deployObject("web", "web") + "---\n" + deployObject("db", ""),
				"env/b.deploy.yaml": deployObject("queue", "../queue"),
			},
			want: `web in env/web from "env/a.deploy.yaml:1"
db in env from "env/a.deploy.yaml:3" fails: env/a.deploy.yaml:3: App db: folder is missing
queue in queue from "env/b.deploy.yaml:1"`,
		},
		"a folder with none of its files is one App": {
			files: map[string]string{"env/trimtab.yaml": "{"},
			want:  `shop in env from ""`,
		},
		"a name is taken once, in whichever file": {
			files: map[string]string{
				"env/a.deploy.yaml": deployObject("web", "one"),
				"env/b.deploy.yaml": deployObject("web", "two"),
			},
			want: "error: env/b.deploy.yaml:1: the App web (env/two) has the name of one at env/a.deploy.yaml:1; rename or exclude one",
		},
		"a fault that hides an App fails the list": {
			files: map[string]string{"env/a.deploy.yaml": deployObject("web", "web") + "---\n" + deployObject("", "db")},
			want:  "error: env/a.deploy.yaml:3: the Deploy has no name",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := printApps(listApps(deployDialect{}, sourceWith(test.files), "env", "shop"))
			if got != test.want {
				t.Errorf("got\n%s\nwant\n%s", got, test.want)
			}
		})
	}
}

func TestPoolsComeOnlyFromTheDialectsFiles(t *testing.T) {
	files := sourceWith(map[string]string{
		"trimtab.yaml":  "{apiVersion: trimtab.dev/v1alpha1, kind: Pool, metadata: {name: warm}, spec: {path: web, max: 1}}",
		"a.deploy.yaml": deployObject("web", "web"),
	})
	for d, want := range map[dialect]int{trimtabDialect{}: 1, deployDialect{}: 0} {
		pools, err := listPools(d, files, ".")
		testenv.Check(t, err)
		if len(pools) != want {
			t.Errorf("%T has the Pools %+v", d, pools)
		}
	}
}

func TestADialectTurnsTheOutputOfAnAppIntoApps(t *testing.T) {
	files := sourceWith(map[string]string{
		"root.deploy.yaml": deployObject("root", "teams"),
		"teams/red.yaml":   deployObject("red", "apps/red"),
	})
	apps, err := listApps(deployDialect{}, files, ".", "shop")
	testenv.Check(t, err)
	renderer := New(Options{})
	defer renderer.Close()
	output, err := renderer.Render(t.Context(), files, apps[0], Resolver{})
	testenv.Check(t, err)

	rendered := []declarationFile{{name: "the output of root", content: output.Objects[0].JSON}}
	got := printApps(declareApps(deployDialect{}, files, ".", rendered))
	if want := `red in apps/red from "the output of root:1"`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOnlyTheFoldersOwnFileDeclaresItsApps(t *testing.T) {
	for file, want := range map[string]bool{
		"env/trimtab.yaml":     true,
		"trimtab.yaml":         false,
		"env/web/trimtab.yaml": false,
		"env/web.yaml":         false,
	} {
		if got := IsDeclarationFile("env", file); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
