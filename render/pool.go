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
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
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
	if p.Spec.Helm != nil {
		p.Spec.Helm.alone = s.Path == ""
	}
	p.Spec.Path = path.Join(dir, s.Path)
	switch {
	case err != nil:
		return err
	case s.Path == "" && (s.Helm == nil || s.Helm.Chart == ""):
		return errors.New("spec.path is missing; give the folder of its template")
	case path.IsAbs(s.Path) || !fs.ValidPath(p.Spec.Path):
		return fmt.Errorf("spec.path %s is outside the source", s.Path)
	case s.Max < 1 || s.Max > limit.Instances:
		return fmt.Errorf("spec.max must be from 1 to %d", limit.Instances)
	case s.MinIdle < 0 || s.MinIdle > s.Max:
		return errors.New("spec.minIdle must be from 0 to spec.max")
	case s.ClaimTTL.Duration < 0:
		return errors.New("spec.claimTTL is negative")
	case s.Domain != "" && len(validation.IsDNS1123Subdomain(s.Domain)) > 0:
		return fmt.Errorf("spec.domain %q is not a domain such as pool.example.com", s.Domain)
	}
	return p.Spec.validate()
}
