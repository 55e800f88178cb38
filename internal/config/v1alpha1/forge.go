package v1alpha1

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Forge is the service that hosts a git source.
type Forge struct {
	// Type is github, gitlab, gitea or forgejo.
	Type string `json:"type"`
	// URL is its web address. The default is the scheme and host of git.url.
	URL string `json:"url"`
	// Repository, such as org/platform, is the path of git.url by default.
	Repository string `json:"repository"`
	// TokenFile is by default the token, or the GitHub App, of git.auth.
	TokenFile string `json:"tokenFile,omitempty"`
	// CAFile adds to the system's certificate authorities. The default is that of git.auth.
	CAFile string `json:"caFile,omitempty"`
	// Interval is how often pull requests are polled. The default is 30s; with 0s, only webhooks are followed.
	Interval *metav1.Duration `json:"interval"`
	// Forks lets a maintainer approve a commit of a fork's pull request with a label.
	Forks bool `json:"forks"`
}

// Previews are the operator's terms for the previews of a source.
type Previews struct {
	// Cluster is required among several.
	Cluster string `json:"cluster,omitempty"`
	// Label, if set, is one that a pull request must have.
	Label string `json:"label,omitempty"`
	// Max is how many previews there may be at once. The default is 20.
	Max *int `json:"max"`
	// TTL is how long one lasts after the last push. The default is 72h; with 0s, it does not expire.
	TTL *metav1.Duration `json:"ttl"`
	// Domain is what routes are moved under. Without one they are left out.
	Domain string `json:"domain,omitempty"`
	// PodSecurity is baseline, the default, or restricted.
	PodSecurity string `json:"podSecurity"`
	// Quota is the hard limits of each preview's ResourceQuota.
	Quota map[string]resource.Quantity `json:"quota"`
	// MemoryLimit is that of a container which states none. The default is 1Gi.
	MemoryLimit *resource.Quantity `json:"memoryLimit"`
	// Egress is what a preview's pods may reach besides DNS and each other, as in a NetworkPolicy.
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
	// IngressFrom are the only peers that may connect to a preview, as in a NetworkPolicy. By default any may.
	IngressFrom []networkingv1.NetworkPolicyPeer `json:"ingressFrom,omitempty"`
	// PriorityClasses are those that a preview's pods may have, or "*" for any.
	PriorityClasses []string `json:"priorityClasses,omitempty"`
	// Tolerations are the keys of Kubernetes' own taints that a preview's pods may tolerate. With "*", they may tolerate everything.
	Tolerations []string `json:"tolerations,omitempty"`
	// Kinds are the custom kinds that a preview may have, as Kind.group.
	Kinds []string `json:"kinds,omitempty"`
	// AgeKeyFile holds keys for previews alone. Any pull request can read what they decrypt.
	AgeKeyFile string `json:"ageKeyFile,omitempty"`
}

func (f *Forge) setDefaults(git *Git) {
	f.Interval = duration(f.Interval, 30*time.Second)
	if git == nil {
		return
	}
	endpoint, err := transport.NewEndpoint(git.URL)
	if err != nil || endpoint.Protocol == "file" {
		return
	}
	home := "https://" + endpoint.Host
	if address, err := url.Parse(git.URL); err == nil && endpoint.Protocol != "ssh" {
		home = address.Scheme + "://" + address.Host
	}
	f.URL = cmp.Or(f.URL, home)
	path := strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git")
	if address, err := url.Parse(f.URL); err == nil {
		path = strings.TrimPrefix(path, strings.Trim(address.Path, "/")+"/")
	}
	f.Repository = cmp.Or(f.Repository, path)
}

func (p *Previews) setDefaults() {
	p.Max = cmp.Or(p.Max, new(20))
	p.TTL = duration(p.TTL, 72*time.Hour)
	p.PodSecurity = cmp.Or(p.PodSecurity, "baseline")
	p.MemoryLimit = cmp.Or(p.MemoryLimit, new(resource.MustParse("1Gi")))
	if p.Quota == nil {
		p.Quota = map[string]resource.Quantity{
			"pods":                   resource.MustParse("30"),
			"requests.cpu":           resource.MustParse("8"),
			"requests.memory":        resource.MustParse("16Gi"),
			"persistentvolumeclaims": resource.MustParse("10"),
			"requests.storage":       resource.MustParse("50Gi"),
		}
	}
}
