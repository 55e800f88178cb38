package render

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	slashpath "path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render/internal/window"
)

// validate returns every problem of a spec but those of its Path. The errors'
// paths start inside the spec, which may be an App's, a template or a Pool's.
func (s AppSpec) validate() field.ErrorList {
	return slices.Concat(
		validateNamespace(s.Namespace, field.NewPath("namespace")),
		s.Source.validate(field.NewPath("source")),
		validateChoice(s.Sync, field.NewPath("sync"), "auto", SyncManual),
		validateChoice(s.Drift, field.NewPath("drift"), "repair", DriftReport),
		validateChoice(s.Prune, field.NewPath("prune"), "safe", PruneAll, PruneHold, PruneNone),
		s.Rollout.validate(field.NewPath("rollout")),
		validateEach(s.DependsOn, field.NewPath("dependsOn"), Dependency.validate),
		validateEach(s.Ignore, field.NewPath("ignore"), IgnoreRule.validate),
		validateEach(s.Health, field.NewPath("health"), HealthRule.validate),
		validateVars(s.Vars, field.NewPath("vars")),
		validateEach(s.VarsFrom, field.NewPath("varsFrom"), Reference.validate),
		validateEach(s.Components, field.NewPath("components"), validateComponent),
		validateEach(s.Patches, field.NewPath("patches"), Patch.validate),
		validateEach(s.Images, field.NewPath("images"), Image.validate),
		s.Helm.validate(field.NewPath("helm")),
		s.Placement.validate(nil),
		validateEach(s.Overrides, field.NewPath("overrides"), Override.validate),
		s.Previews.validate(field.NewPath("previews")),
	)
}

// Check returns the problems of a spec that a dialect has made, or nil.
func (s AppSpec) Check() error {
	s.Vars = nil // Flux has its own rule for their names
	return invalid.Join(s.validate())
}

func validateEach[T any](items []T, path *field.Path, validate func(T, *field.Path) field.ErrorList) (errs field.ErrorList) {
	for i, item := range items {
		errs = append(errs, validate(item, path.Index(i))...)
	}
	return errs
}

func validateNamespace(name string, path *field.Path) field.ErrorList {
	if name != "" && !hasVariable(name) && len(validation.IsDNS1123Label(name)) > 0 {
		return field.ErrorList{invalid.Subject(path, "%q is not a valid namespace name", name)}
	}
	return nil
}

func validateChoice(value string, path *field.Path, choices ...string) field.ErrorList {
	if last := len(choices) - 1; value != "" && !slices.Contains(choices, value) {
		return field.ErrorList{invalid.Subject(path, "is %q, but must be %s or %s", value, strings.Join(choices[:last], ", "), choices[last])}
	}
	return nil
}

func validateLabels(labels map[string]string) error {
	if errs := metavalidation.ValidateLabels(labels, field.NewPath("metadata", "labels")); len(errs) > 0 {
		return fmt.Errorf("metadata.labels: %q is not a valid key or value of a label", errs[0].BadValue)
	}
	return nil
}

func (s *Source) validate(path *field.Path) field.ErrorList {
	if s != nil && !strings.Contains(s.URL, ":") {
		return field.ErrorList{invalid.Subject(path.Child("url"), "must be the URL of a git repository, or start with oci://")}
	}
	return nil
}

func (d Dependency) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid.Cause(path, naming.Check(d.App)),
		validateChoice(d.Until, path.Child("until"), "Healthy", UntilApplied),
		validateSoak(d.Soak, path.Child("soak")),
	)
	if d.Until == UntilApplied && d.Soak.Duration > 0 {
		errs = append(errs, invalid.Subject(path.Child("soak"), "is the time for which an App has been healthy, so leave until out"))
	}
	return errs
}

func validateSoak(soak metav1.Duration, path *field.Path) field.ErrorList {
	if soak.Duration < 0 {
		return field.ErrorList{invalid.Subject(path, "is negative")}
	}
	return nil
}

func validateVars(values map[string]string, path *field.Path) (errs field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		errs = append(errs, invalid.Cause(path, vars.CheckOwnName(name))...)
	}
	return errs
}

func isPointer(text string) bool {
	return strings.HasPrefix(text, "/") && !strings.HasSuffix(text, "/")
}

var identityPointers = []string{"/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"}

func (r IgnoreRule) validate(path *field.Path) (errs field.ErrorList) {
	if len(r.Paths)+len(r.Managers) == 0 {
		errs = append(errs, invalid.Subject(path, "has no paths and no managers"))
	}
	for _, manager := range r.Managers {
		if manager == "" || manager == marker.FieldManager {
			errs = append(errs, invalid.At(path, "%q is not another field manager; kubectl get --show-managed-fields lists them", manager))
		}
	}
	for _, pointer := range r.Paths {
		if !isPointer(pointer) {
			errs = append(errs, invalid.At(path, "%q is not a JSON pointer such as /spec/replicas", pointer))
		}
		if slices.Contains(identityPointers, pointer) {
			errs = append(errs, invalid.At(path, "%s says which object this is, and cannot be ignored", pointer))
		}
	}
	return errs
}

func (r HealthRule) validate(path *field.Path) (errs field.ErrorList) {
	if r.Kind == "" {
		errs = append(errs, invalid.Subject(path, "has no kind"))
	}
	if _, err := health.Compile(r.Healthy, r.Degraded, r.Message); err != nil {
		// The error starts with the name of the expression's field.
		errs = append(errs, invalid.Sentence(path, "%s.%v", path, err))
	}
	return errs
}

func (r Reference) validate(path *field.Path) field.ErrorList {
	validKind := r.Kind == "ConfigMap" || r.Kind == "Secret"
	validName := len(validation.IsDNS1123Subdomain(r.Name)) == 0
	validNamespace := r.Namespace == "" || len(validation.IsDNS1123Label(r.Namespace)) == 0
	if !validKind || !validName || !validNamespace {
		return field.ErrorList{invalid.Subject(path, "needs a name, and the kind ConfigMap or Secret")}
	}
	return nil
}

func validateComponent(folder string, path *field.Path) field.ErrorList {
	if folder == "" {
		return field.ErrorList{invalid.Subject(path, "is empty; give a folder, relative to the App's path")}
	}
	return nil
}

func (p Patch) validate(path *field.Path) field.ErrorList {
	if (p.Patch == "") == (p.Path == "") {
		return field.ErrorList{invalid.Subject(path, "needs either patch or path")}
	}
	return nil
}

func (i Image) validate(path *field.Path) field.ErrorList {
	if i.Name == "" || i == (Image{Name: i.Name}) {
		return field.ErrorList{invalid.Subject(path, "needs a name, and a newName, newTag or digest")}
	}
	return nil
}

// maxReleaseName is Helm's own limit.
const maxReleaseName = 53

func (h *Helm) validate(path *field.Path) (errs field.ErrorList) {
	if h == nil {
		return nil
	}
	if name := h.ReleaseName; name != "" && (len(name) > maxReleaseName || len(validation.IsDNS1123Subdomain(name)) > 0) {
		errs = append(errs, invalid.Subject(path.Child("releaseName"), "must be up to %d lower-case letters, digits, - and .", maxReleaseName))
	}
	if hasScheme(h.Chart, "https", "http") {
		errs = append(errs, invalid.Subject(path.Child("chart"), "cannot be an HTTP URL; give the repository's as helm.repo, and the chart's name here"))
	}
	if h.Repo != "" && hasScheme(h.Chart, "oci") {
		errs = append(errs, invalid.Subject(path.Child("chart"), "is a whole oci:// URL, so leave helm.repo out"))
	}
	if h.Repo != "" && h.Chart == "" {
		errs = append(errs, invalid.Subject(path.Child("repo"), "needs helm.chart"))
	}
	if h.Repo != "" && !isChartRepository(h.Repo) {
		errs = append(errs, invalid.Subject(path.Child("repo"), "must start with https://, http:// or oci://"))
	}
	if h.Version != "" && !h.remote() {
		errs = append(errs, invalid.Subject(path.Child("version"), "needs helm.repo, or an oci:// chart"))
	}
	return append(errs, validateEach(h.ValuesFrom, path.Child("valuesFrom"), ValuesReference.validate)...)
}

// validate takes the path of the mapping that has the Placement's fields.
func (p Placement) validate(path *field.Path) field.ErrorList {
	_, err := metav1.LabelSelectorAsSelector((*metav1.LabelSelector)(p.ClusterSelector))
	errs := invalid.Cause(path.Child("clusterSelector"), err)
	if p.Clusters != nil && p.ClusterSelector != nil {
		errs = append(errs, invalid.Subject(path.Child("clusters"), "and clusterSelector exclude each other"))
	}
	if p.Clusters != nil && len(p.Clusters) == 0 {
		errs = append(errs, invalid.Subject(path.Child("clusters"), "is empty; to delete the App everywhere, remove it"))
	}
	return errs
}

func (o Override) validate(path *field.Path) field.ErrorList {
	errs := o.Placement.validate(path)
	if !o.given() {
		errs = append(errs, invalid.Subject(path.Child("clusters"), "or clusterSelector is missing"))
	}
	return append(errs, o.validatePath(path.Child("path"))...)
}

func (c Changes) validatePath(path *field.Path) field.ErrorList {
	if c.Path != "" && !fs.ValidPath(c.Path) {
		return field.ErrorList{invalid.Subject(path, "is outside the source")}
	}
	return nil
}

func (p Previews) validate(path *field.Path) field.ErrorList {
	errs := p.validatePath(path.Child("path"))
	if p.Pool != "" && naming.Check(p.Pool) != nil {
		errs = append(errs, invalid.Subject(path.Child("pool"), "is not a valid name"))
	}
	return errs
}

func (r Rollout) validate(path *field.Path) (errs field.ErrorList) {
	if !slices.Contains([]string{"", "Direct", PauseAndDrain}, r.Strategy) {
		errs = append(errs, invalid.Subject(path.Child("strategy"), "is %q, but must be Direct or %s", r.Strategy, PauseAndDrain))
	}
	if r.Strategy != PauseAndDrain && (r.PauseOn != nil || r.AllowDataLoss) {
		errs = append(errs, invalid.Subject(path.Child("pauseOn"), "and allowDataLoss need the strategy %s", PauseAndDrain))
	}
	if r.Timeout.Duration < 0 {
		errs = append(errs, invalid.Subject(path.Child("timeout"), "is negative"))
	}
	for _, pointer := range r.PauseOn {
		if !isPointer(pointer) {
			errs = append(errs, invalid.At(path.Child("pauseOn"), "%q is not a JSON pointer such as /spec/template", pointer))
		}
	}
	return slices.Concat(
		errs,
		validateEach(r.Drain, path.Child("drain"), DrainRule.validate),
		validateEach(r.Order, path.Child("order"), Group.validate),
		validateEach(r.Windows, path.Child("windows"), Window.validate),
	)
}

func (r DrainRule) validate(path *field.Path) (errs field.ErrorList) {
	if r.Kind == "" || !isPointer(r.Path) || r.Value == nil || r.Until == "" {
		errs = append(errs, invalid.Subject(path, "needs a kind, a path such as /spec/paused, a value and until"))
	}
	if _, err := health.Compile(cmp.Or(r.Until, "true"), "", ""); err != nil {
		errs = append(errs, invalid.At(path.Child("until"), "%s", strings.TrimPrefix(err.Error(), "healthy: ")))
	}
	return errs
}

func (g Group) validate(path *field.Path) field.ErrorList {
	return append(g.Placement.validate(path), validateSoak(g.Soak, path.Child("soak"))...)
}

func (w Window) validate(path *field.Path) field.ErrorList {
	_, err := window.New(w.Cron, w.TimeZone, w.Duration.Duration, w.Deny)
	return invalid.Cause(path, err)
}

// validate takes the path of the mapping that has the Size's fields.
func (s Size) validate(path *field.Path) (errs field.ErrorList) {
	validMax := s.Max >= 1 && s.Max <= limit.Instances
	if !validMax {
		errs = append(errs, invalid.Subject(path.Child("max"), "must be from 1 to %d", limit.Instances))
	}
	if s.MinIdle < 0 || validMax && s.MinIdle > s.Max {
		errs = append(errs, invalid.Subject(path.Child("minIdle"), "must be from 0 to spec.max"))
	}
	if s.ClaimTTL.Duration < 0 {
		errs = append(errs, invalid.Subject(path.Child("claimTTL"), "is negative"))
	}
	if s.Domain != "" && len(validation.IsDNS1123Subdomain(s.Domain)) > 0 {
		errs = append(errs, invalid.Subject(path.Child("domain"), "%q is not a domain such as pool.example.com", s.Domain))
	}
	return errs
}

// validateFolder checks a path as it is written in dir.
func validateFolder(dir, written string, path *field.Path) field.ErrorList {
	if slashpath.IsAbs(written) || !fs.ValidPath(slashpath.Join(dir, written)) {
		return field.ErrorList{invalid.Subject(path, "%s is outside the source", written)}
	}
	return nil
}
