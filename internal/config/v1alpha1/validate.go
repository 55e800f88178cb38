package v1alpha1

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

// Problem is something wrong with one field. It quotes no URL, which may hold a password.
type Problem struct{ Field, Text string }

// checker gathers the problems below one field.
type checker struct {
	prefix   string
	problems *[]Problem
}

func (c checker) at(format string, args ...any) checker {
	return checker{c.prefix + fmt.Sprintf(format, args...) + ".", c.problems}
}

func (c checker) that(ok bool, field, format string, args ...any) {
	if !ok {
		*c.problems = append(*c.problems, Problem{strings.TrimSuffix(c.prefix+field, "."), fmt.Sprintf(format, args...)})
	}
}

func (c checker) no(err error, field string) { c.that(err == nil, field, "%v", err) }

func (c checker) namespace(name, field string) {
	c.that(len(validation.IsDNS1123Label(name)) == 0, field, "%q is not a valid namespace name", name)
}

// Validate returns every problem of a Configuration that has its defaults. It reads no file.
func (c *Configuration) Validate() (problems []Problem) {
	check := checker{problems: &problems}
	check.no(naming.Check(c.Origin), "origin")
	check.namespace(c.StateNamespace, "stateNamespace")
	var clusters, sources []string
	for i, cluster := range c.Clusters {
		check := check.at("clusters[%d]", i)
		cluster.validate(check)
		check.that(cluster.Name != "" || len(c.Clusters) == 1, "name", "is required among several clusters")
		check.that(cluster.Name == "" || !slices.Contains(clusters, cluster.Name), "name", "another cluster is called %s", cluster.Name)
		check.that(!slices.ContainsFunc(c.Clusters[:i], cluster.sameAs), "", "is reached as an earlier cluster is; give it a kubeconfig, kubeconfigSecret or context of its own")
		clusters = append(clusters, cluster.Name)
	}
	for i, source := range c.Sources {
		check := check.at("sources[%d]", i)
		source.validate(check, clusters)
		check.that(source.Name == "" || !slices.Contains(sources, source.Name), "name", "another source is called %s", source.Name)
		sources = append(sources, source.Name)
	}
	check.that(c.AdHoc.ServiceAccount == "" || isObjectName(c.AdHoc.ServiceAccount), "adhoc.serviceAccount", "must be NAMESPACE/NAME")
	c.validateServer(check)
	check.that(c.ClientConnection.QPS >= 0, "clientConnection.qps", "is negative")
	check.that(c.ClientConnection.Burst >= 0, "clientConnection.burst", "is negative")
	check.that(*c.Concurrency > 0, "concurrency", "must be at least 1")
	check.that(c.Render.Timeout.Duration > 0, "render.timeout", "must be above zero")
	check.that(c.Render.Memory.Sign() > 0, "render.memory", "must be above zero")
	check.that(c.LeaderElection.LeaseDuration.Duration >= 2*time.Second, "leaderElection.leaseDuration", "must be at least 2s")
	check.that(*c.Shard.Count > 0, "shard.count", "must be at least 1")
	check.that(c.Shard.Index >= 0 && c.Shard.Index < max(*c.Shard.Count, 1), "shard.index", "must be from 0 to one less than shard.count")
	return problems
}

func (c Cluster) sameAs(other Cluster) bool {
	return c.Kubeconfig == other.Kubeconfig && c.KubeconfigSecret == other.KubeconfigSecret && c.Context == other.Context
}

func (c Cluster) validate(check checker) {
	if c.Name != "" {
		check.no(naming.Check(c.Name), "name")
	}
	check.that(c.Kubeconfig == "" || c.KubeconfigSecret == "", "kubeconfigSecret", "excludes kubeconfig")
	check.that(c.KubeconfigSecret == "" || isObjectName(c.KubeconfigSecret) || isObjectName("any/"+c.KubeconfigSecret), "kubeconfigSecret", "must be NAME or NAMESPACE/NAME")
	for _, invalid := range metavalidation.ValidateLabels(c.Labels, nil) {
		check.that(false, "labels", "%s", invalid.ErrorBody())
	}
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		check.no(vars.CheckOwnName(name), "vars")
	}
}

func isObjectName(text string) bool {
	namespace, name, _ := strings.Cut(text, "/")
	return len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) == 0
}

func (c *Configuration) validateServer(check checker) {
	for i, address := range []string{*c.Server.Address, c.Health.Address, c.Metrics.Address, c.Hooks.Address} {
		_, port, _ := net.SplitHostPort(address) // with an error there is no port
		_, err := strconv.ParseUint(port, 10, 16)
		check.that(address == "" || err == nil, []string{"server", "health", "metrics", "hooks"}[i]+".address", "%q is not HOST:PORT or :PORT", address)
	}
	check.that(c.Server.ReadTokenFile == "" || c.Server.ReadTokenFile != c.Server.TokenFile, "server.readTokenFile", "is the file of the token that may write")
	tls := c.Server.TLS
	check.that((tls.CertFile == "") == (tls.KeyFile == ""), "server.tls", "needs both certFile and keyFile, or neither")
	check.that(!tls.Generate || tls.CertFile == "", "server.tls.generate", "excludes certFile")
	check.that(tls.Generate || tls.Hosts == nil, "server.tls.hosts", "needs generate")
	check.that(tls.Validity.Duration >= 3*time.Second, "server.tls.validity", "must be at least 3s")
	check.that(!c.Metrics.Secure || tls.On(), "metrics.secure", "needs server.tls")
	check.that(!c.Metrics.Secure || c.Metrics.TokenFile+c.Server.TokenFile != "", "metrics.secure", "needs metrics.tokenFile or server.tokenFile")
	check.that(c.Metrics.Secure || c.Metrics.TokenFile == "", "metrics.tokenFile", "needs metrics.secure")
}

// On reports whether there is a certificate.
func (t TLS) On() bool { return t.Generate || t.CertFile != "" }
