package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// project is the spec of an AppProject.
type project struct {
	SourceRepos                []string             `json:"sourceRepos"`
	SourceNamespaces           []string             `json:"sourceNamespaces"`
	Destinations               []destination        `json:"destinations"`
	ClusterResourceWhitelist   []recipe.KindPattern `json:"clusterResourceWhitelist"`
	ClusterResourceBlacklist   []recipe.KindPattern `json:"clusterResourceBlacklist"`
	NamespaceResourceWhitelist []recipe.KindPattern `json:"namespaceResourceWhitelist"`
	NamespaceResourceBlacklist []recipe.KindPattern `json:"namespaceResourceBlacklist"`
	SyncWindows                []window             `json:"syncWindows"`
	DestinationServiceAccounts []struct {
		Server                string `json:"server"`
		Namespace             string `json:"namespace"`
		DefaultServiceAccount string `json:"defaultServiceAccount"`
	} `json:"destinationServiceAccounts"`

	PermitOnlyProjectScopedClusters declared.Unsupported `json:"permitOnlyProjectScopedClusters"`
	SignatureKeys                   declared.Unsupported `json:"signatureKeys"`
	SourceIntegrity                 declared.Unsupported `json:"sourceIntegrity"`
	Description                     declared.Tuning      `json:"description"`
	OrphanedResources               declared.Tuning      `json:"orphanedResources"`
	Roles                           declared.Tuning      `json:"roles"`
}

type window struct {
	Kind         string   `json:"kind"`
	Schedule     string   `json:"schedule"`
	Duration     string   `json:"duration"`
	TimeZone     string   `json:"timeZone"`
	Applications []string `json:"applications"`
	Namespaces   []string `json:"namespaces"`
	Clusters     []string `json:"clusters"`
	AndOperator  bool     `json:"andOperator"`

	Description declared.Tuning `json:"description"`
	ManualSync  declared.Tuning `json:"manualSync"`
	SyncOverrun declared.Tuning `json:"syncOverrun"`
}

// confine holds an App to its project. Only the default one, which allows all until it is changed, need not be declared.
func (t translation) confine(a *application, cluster recipe.Cluster) error {
	name := cmp.Or(a.Project, "default")
	object := t.reading.Find(render.ObjectName{Group: group, Kind: kindProject, Name: name})
	switch {
	case object == nil && name == "default":
		return nil
	case object == nil:
		return declared.Unresolved{Err: fmt.Errorf("spec.project: no App declares the AppProject %s, so its bounds are not known; add it to the repository", name)}
	}
	p, err := declared.Spec[project](t.reading, object)
	if err == nil {
		t.recipe.Bounds = p.bounds(name, cluster)
		err = cmp.Or(t.admit(p, object, a), t.followWindows(p, a, cluster), t.actAs(p, a, cluster))
	}
	if err != nil {
		return fmt.Errorf("its AppProject %s (%s): %w", name, object.Position, err)
	}
	return nil
}

func (p *project) bounds(name string, cluster recipe.Cluster) *recipe.Bounds {
	b := &recipe.Bounds{
		Project:           name,
		ClusterKinds:      p.ClusterResourceWhitelist,
		NoClusterKinds:    p.ClusterResourceBlacklist,
		NamespacedKinds:   p.NamespaceResourceWhitelist,
		NoNamespacedKinds: p.NamespaceResourceBlacklist,
	}
	for _, to := range p.Destinations {
		isIt := func(pattern string, names ...string) bool {
			pattern = strings.TrimPrefix(pattern, "!")
			return pattern != "" && slices.ContainsFunc(names, func(name string) bool { return recipe.Matches(pattern, name) })
		}
		names := []string{cluster.Name}
		if sameServer(cluster.Server, ownServer) {
			names = append(names, ownName)
		}
		named := isIt(to.Name, names...) || isIt(to.Server, cluster.Server)
		switch denies := strings.HasPrefix(to.Name, "!") || strings.HasPrefix(to.Server, "!"); {
		case denies && named:
			b.Namespaces = append(b.Namespaces, "!"+strings.TrimPrefix(to.Namespace, "!"))
		case denies, named:
			b.Namespaces = append(b.Namespaces, to.Namespace)
		}
	}
	return b
}

func (t translation) admit(p *project, object *declared.Object, a *application) error {
	for _, s := range a.sources() {
		plain := func(url string) string {
			return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(url), "ssh://"), "/"), ".git")
		}
		if !recipe.Allows(p.SourceRepos, func(pattern string) bool { return recipe.Matches(plain(pattern), plain(s.RepoURL), '/') }) {
			return fmt.Errorf("sourceRepos does not allow %s", redact.URLs(s.RepoURL))
		}
	}
	if !t.recipe.Bounds.AllowsNamespace(a.Destination.Namespace) {
		return fmt.Errorf("destinations does not allow the namespace %q in the cluster %s", a.Destination.Namespace, t.node.Cluster)
	}
	// Either may name no namespace, and be put into Argo CD's.
	own, projects := t.node.Object.Content().GetNamespace(), object.Content().GetNamespace()
	if own != "" && projects != "" && own != projects && !slices.ContainsFunc(p.SourceNamespaces, func(pattern string) bool { return recipe.Matches(pattern, own) }) {
		return fmt.Errorf("sourceNamespaces does not allow an Application in %s", own)
	}
	const signed = "make the repository a source with signingKeyFiles in the Configuration"
	isVerified := t.dialect.Source.Verified && !slices.ContainsFunc(t.recipe.Parts, func(part recipe.Part) bool { return part.From.URL != "" })
	return cmp.Or(
		declared.Refuse(p.SignatureKeys != nil && !isVerified, "spec.signatureKeys", signed),
		declared.Refuse(p.SourceIntegrity != nil && !isVerified, "spec.sourceIntegrity", signed),
		declared.Refuse(p.PermitOnlyProjectScopedClusters != nil, "spec.permitOnlyProjectScopedClusters", "name the clusters in its destinations"),
	)
}

func (t translation) followWindows(p *project, a *application, cluster recipe.Cluster) error {
	for i, w := range p.SyncWindows {
		if !w.concerns(t.node.Object.Name, a.Destination.Namespace, cluster) {
			continue
		}
		duration, err := time.ParseDuration(w.Duration)
		if err != nil {
			return fmt.Errorf("spec.syncWindows[%d].duration: write one such as 30m or 48h", i)
		}
		windows := &t.app.Spec.Rollout.Windows
		*windows = append(*windows, render.Window{Cron: w.Schedule, Duration: metav1.Duration{Duration: duration}, TimeZone: w.TimeZone, Deny: w.Kind == "deny"})
	}
	return nil
}

func (w window) concerns(name, namespace string, cluster recipe.Cluster) bool {
	var some, all = false, true
	consider := func(patterns []string, texts ...string) {
		matches := slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return recipe.Matches(pattern, text) })
		})
		some = some || matches
		all = all && (matches || len(patterns) == 0)
	}
	consider(w.Applications, name)
	consider(w.Namespaces, namespace)
	consider(w.Clusters, cluster.Name, cluster.Server)
	return some && (all || !w.AndOperator)
}

// actAs gives the App the first of the project's service accounts that is for its destination.
func (t translation) actAs(p *project, a *application, cluster recipe.Cluster) error {
	for _, account := range p.DestinationServiceAccounts {
		if !recipe.Matches(account.Server, cluster.Server) || !recipe.Matches(account.Namespace, a.Destination.Namespace) {
			continue
		}
		name := strings.Replace(account.DefaultServiceAccount, ":", "/", 1)
		if !strings.Contains(name, "/") {
			name = cmp.Or(a.Destination.Namespace, t.node.Object.Namespace) + "/" + name
		}
		t.app.Foreign.ServiceAccount = name
		t.recipe.Account = name
		return nil
	}
	if p.DestinationServiceAccounts != nil {
		return fmt.Errorf("destinationServiceAccounts has none for the namespace %q in the cluster %s", a.Destination.Namespace, t.node.Cluster)
	}
	return nil
}
