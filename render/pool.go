package render

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

// Pool is a template of which instances are kept started.
type Pool struct {
	// App is the template. Its Err says what is wrong with the Pool.
	App
	Size
}

// Size is how many instances a Pool has, and for how long.
type Size struct {
	// MinIdle is how many are kept ready for a claim. With 0, each is started when it is claimed.
	MinIdle int `json:"minIdle"`
	// Max bounds them all, idle or claimed.
	Max int `json:"max"`
	// ClaimTTL is how long one lasts after it was last claimed. By default it does not expire.
	ClaimTTL metav1.Duration `json:"claimTTL"`
	// Domain is what the template's routes are moved under. Without one they are left out.
	Domain string `json:"domain,omitempty"`
}

// PoolSpec is a Pool's spec in trimtab.yaml. All but its Size is as in an App.
type PoolSpec struct {
	Size      `json:",inline"`
	Changes   `json:",inline"`
	Placement `json:",inline"`
	VarsFrom  []Reference  `json:"varsFrom"`
	Ignore    []IgnoreRule `json:"ignore"`
	Health    []HealthRule `json:"health"`
}

// Pools returns those that the trimtab.yaml in dir declares.
func Pools(files Files, dir string) ([]Pool, error) {
	file := path.Join(dir, ConfigFile)
	content, err := newReader(files).read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return DeclarePools(path.Clean(dir), file, content)
}

// DeclarePools is Pools for the text of a trimtab.yaml that is not in dir.
func DeclarePools(dir, file string, content []byte) (pools []Pool, err error) {
	// Most have none, and need not be parsed again for each commit.
	if text, err := manifest.Text(file, content); err != nil || !bytes.Contains(text, []byte("Pool")) {
		return nil, err
	}
	documents, err := manifest.Decode(file, content)
	for _, document := range documents {
		fields, _ := document.Value.(map[string]any)
		u := unstructured.Unstructured{Object: fields}
		if u.GetKind() != "Pool" {
			continue
		}
		pool := Pool{App: App{Name: u.GetName(), Position: fmt.Sprintf("%s:%d", file, document.Line), bare: document.Bare}}
		if slices.ContainsFunc(pools, func(other Pool) bool { return other.Name == pool.Name }) {
			return nil, fmt.Errorf("%s: another Pool is called %s; rename one", pool.Position, pool.Name)
		}
		if err := pool.decode(dir, fields); err != nil {
			pool.Err = fmt.Errorf("%s: Pool %s: %w", pool.Position, pool.Name, err)
		}
		pools = append(pools, pool)
	}
	return pools, err
}

func (p *Pool) decode(dir string, fields map[string]any) error {
	var pool declared[PoolSpec]
	err := decodeStrictly(fields, &pool)
	s := pool.Spec
	p.Size = s.Size
	p.Spec = AppSpec{Placement: s.Placement, VarsFrom: s.VarsFrom, Ignore: s.Ignore, Health: s.Health}.with(s.Changes)
	p.Spec.rootPath(dir)
	if err != nil {
		return err
	}
	spec := field.NewPath("spec")
	errs := validateFolder(dir, s.Path, spec.Child("path"))
	if s.Path == "" && !s.Helm.namesChart() {
		errs = field.ErrorList{invalid.Subject(spec.Child("path"), "is missing; give the folder of its template")}
	}
	return invalid.Join(slices.Concat(errs, s.Size.validate(spec), p.Spec.validate()))
}
