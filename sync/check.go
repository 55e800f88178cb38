package sync

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/schemas"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/internal/check"
)

// CheckOptions describe the cluster that a job is checked for.
type CheckOptions struct {
	Cluster string
	// KubeVersion is by default that of trimtab's own client libraries.
	KubeVersion string
	// APIVersions are those that charts are told of, beside the built-in ones and those of the source's CRDs.
	APIVersions []string
}

// Check renders a job's Apps with no cluster, and finds what is wrong with them. What
// needs a key or a cluster gets a stand-in. An error is about the source as a whole.
func (j Job) Check(ctx context.Context, options CheckOptions) (findings []diff.Finding, err error) {
	snapshot, err := j.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	known, err := schemas.New(options.KubeVersion)
	if err != nil {
		return nil, err
	}
	only := j.App
	j.App = ""
	offline := Offline{Job: j, Cluster: options.Cluster, Renderer: render.New(j.Render), Resolver: j.checkResolver(options, known), Strays: true}
	defer offline.Renderer.Close()
	apps, elsewhere, err := offline.Apps(ctx, snapshot)
	// A chart may ask for an API that another App brings.
	if err == nil && check.Define(known, apps) {
		offline.Resolver = j.checkResolver(options, known)
		apps, elsewhere, err = offline.Apps(ctx, snapshot)
	}
	if err != nil {
		return nil, err
	}
	checker := check.Checker{Elsewhere: elsewhere, Locator: check.Locator{Files: snapshot, Renderer: offline.Renderer}}
	byCluster := map[string][]dialect.Found{}
	for _, found := range apps {
		byCluster[found.Cluster] = append(byCluster[found.Cluster], found)
	}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		checker.Schemas, _ = schemas.New(options.KubeVersion) // it has been made once
		findings = append(findings, checker.Run(byCluster[cluster])...)
	}
	pools, err := offline.Pools(ctx, snapshot)
	checker.Schemas = known
	for template := range slices.Chunk(pools, 1) {
		finding := checker.Run(template)[0]
		finding.DeclaredBy.Kind = "Pool"
		findings = append(findings, finding)
	}
	findings = slices.DeleteFunc(findings, func(f diff.Finding) bool { return only != "" && f.App != only })
	if only != "" && len(findings) == 0 {
		return nil, errNoSuchApp(only)
	}
	return findings, err
}

func (j Job) checkResolver(options CheckOptions, known *schemas.Set) render.Resolver {
	served := render.Capabilities{KubeVersion: known.Version(), APIVersions: slices.Concat(options.APIVersions, known.Served())}
	resolver := j.Resolver()
	resolver.Cluster = options.Cluster
	resolver.StandIn = func(of string) string { return fmt.Sprintf("%s%.6x", render.StandInMark, sha256.Sum256([]byte(of))) }
	resolver.Capabilities = func(context.Context) (render.Capabilities, error) { return served, nil }
	return resolver
}
